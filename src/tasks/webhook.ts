import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import * as z from 'zod/mini';
import { t } from '../common/l10n.ts';
import type { Log } from '../common/log.ts';
import { excerpt, revealHidden } from '../common/text.ts';
import { type SessionState, STATE_LABELS } from '../model/session.ts';
import { parseJson } from '../platform/json.ts';

const Target = z.object({
  version: z.literal(1),
  format: z.enum(['discord', 'slack', 'json']),
  url: z.string(),
});

export const WEBHOOK_KEY = 'webhook';

/** Kept in secret storage as JSON, because the URL is all that it takes to post. */
export type WebhookTarget = z.infer<typeof Target>;

/** Even with every character escaped, far below Discord's 2,000 characters and Slack's 3,000. */
const MAX_TITLE = 200;
/** Slack takes one message a second. Discord names its limit in each reply. */
const PACE_MS = { slack: 1000, discord: 0, json: 0 };
const ATTEMPTS = 4;
const MAX_BACKLOG = 100;
const MAX_WAIT_MS = 60 * 60_000;
const ANSWER_MS = 10_000;
const SUPPRESS_EMBEDS = 4;
const RateLimited = z.object({ retry_after: z.number() });

export function faultOfUrl(text: string): string | undefined {
  const url = URL.parse(text);
  const isLocal = url?.protocol === 'http:' && ['localhost', '127.0.0.1', '[::1]'].includes(url.hostname);
  if (url?.protocol !== 'https:' && !isLocal) return t`The URL must begin with https://.`;
  return url.username || url.password ? t`The URL cannot hold a user name or password.` : undefined;
}

function bodyOf({ format }: WebhookTarget, title: string, state: SessionState): object {
  if (format === 'json') return { version: 1, title, state };
  const label = STATE_LABELS[state];
  if (format === 'discord') {
    const content = `${label}: ${title.replace(/[!-/:-@[-`{-~]/g, '\\$&')}`;
    return { content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS };
  }
  // Every mention and link in Slack's markup is between angle brackets.
  const escaped = title.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return { text: `${label}: ${escaped}`, mrkdwn: false, unfurl_links: false, unfurl_media: false };
}

/** Tells a chat how tasks went, one message at a time. Nothing that happens here reaches a task. */
export class Webhook {
  readonly #posts = new PQueue({ concurrency: 1 });
  #notBefore = 0;
  /** Discord asks that a webhook which answers 404 is not tried again. */
  #goneUrl?: string;

  constructor(
    private readonly secret: () => PromiseLike<string | undefined>,
    private readonly log: Log,
  ) {}

  /** Resolves to what went wrong, if anything did. It never rejects, and never repeats the URL. */
  async tell(title: string, state: SessionState): Promise<string | undefined> {
    const fault =
      this.#posts.size < MAX_BACKLOG
        ? await this.#posts.add(() => this.#post(title, state)).catch(() => t`It could not be reached.`)
        : t`Too many messages are waiting.`;
    if (fault) this.log.warn(`A message to the webhook was dropped. ${fault}`);
    return fault;
  }

  async #post(title: string, state: SessionState): Promise<string | undefined> {
    const target = Target.safeParse(parseJson((await this.secret()) ?? '')).data;
    if (!target) return undefined;
    if (target.url === this.#goneUrl) return t`It no longer exists.`;
    const body = JSON.stringify(bodyOf(target, excerpt(revealHidden(title), MAX_TITLE), state));
    const url = new URL(target.url);
    // Without this, Discord reports no error for a message that it did not save.
    if (target.format === 'discord') url.searchParams.set('wait', 'true');
    for (let attempt = 1; ; attempt++) {
      await sleep(Math.max(0, this.#notBefore - Date.now()), undefined, { ref: false });
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body,
        redirect: 'manual',
        signal: AbortSignal.timeout(ANSWER_MS),
      });
      const pause = Math.max(PACE_MS[target.format], await secondsAsked(response).then((s) => s * 1000));
      this.#notBefore = Date.now() + Math.min(pause, MAX_WAIT_MS);
      if (response.ok) return undefined;
      if (response.status === 404) this.#goneUrl = target.url;
      if (response.status !== 429 || attempt === ATTEMPTS) return t`It answered ${response.status}.`;
    }
  }
}

async function secondsAsked(response: Response): Promise<number> {
  const header = (name: string) => Number(response.headers.get(name)) || undefined;
  const body = RateLimited.safeParse(parseJson(await response.text())).data;
  // Discord's unversioned URLs give the body's wait in milliseconds, and only this header always in seconds.
  const resetAfter = header('x-ratelimit-reset-after');
  if (response.status === 429) return resetAfter ?? header('retry-after') ?? body?.retry_after ?? 1;
  const isSpent = response.headers.get('x-ratelimit-remaining') === '0';
  return (isSpent && resetAfter) || 0;
}
