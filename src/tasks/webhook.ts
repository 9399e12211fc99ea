import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import pRetry from 'p-retry';
import * as z from 'zod/mini';
import { t } from '../common/l10n.ts';
import type { Log } from '../common/log.ts';
import { excerpt, revealHidden } from '../common/text.ts';
import { type SessionState, STATE_LABELS } from '../model/session.ts';
import type { WebhookTarget } from '../model/webhook.ts';
import { parseJson } from '../platform/json.ts';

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
    private readonly target: () => WebhookTarget | undefined,
    private readonly log: Log,
  ) {}

  whenIdle(): Promise<void> {
    return this.#posts.onIdle();
  }

  /** Resolves to what went wrong, if anything did. It never rejects, and never repeats the URL. */
  async tell(title: string, state: SessionState): Promise<string | undefined> {
    const fault =
      this.#posts.size < MAX_BACKLOG
        ? await this.#posts
            .add(() => this.#post(title, state))
            .catch((error) => (error instanceof Refusal ? error.message : t`It could not be reached.`))
        : t`Too many messages are waiting.`;
    if (fault) this.log.warn(`A message to the webhook was dropped. ${fault}`);
    return fault;
  }

  async #post(title: string, state: SessionState): Promise<string | undefined> {
    const target = this.target();
    if (!target) return undefined;
    if (target.url === this.#goneUrl) return t`It no longer exists.`;
    const body = JSON.stringify(bodyOf(target, excerpt(revealHidden(title), MAX_TITLE), state));
    const url = new URL(target.url);
    // Without this, Discord reports no error for a message that it did not save.
    if (target.format === 'discord') url.searchParams.set('wait', 'true');
    const attempt = async () => {
      const { ok, status } = await this.#send(url, body, target.format);
      if (status === 404) this.#goneUrl = target.url;
      if (!ok) throw new Refusal(status);
    };
    // The wait between attempts is the one that the service asks for.
    const shouldRetry = ({ error }: { error: Error }) => error instanceof Refusal && error.status === 429;
    await pRetry(attempt, { retries: ATTEMPTS - 1, minTimeout: 0, shouldRetry });
    return undefined;
  }

  async #send(url: URL, body: string, format: WebhookTarget['format']): Promise<Response> {
    await sleep(Math.max(0, this.#notBefore - Date.now()), undefined, { ref: false });
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(ANSWER_MS),
    });
    const pause = Math.max(PACE_MS[format], (await secondsAsked(response)) * 1000);
    this.#notBefore = Date.now() + Math.min(pause, MAX_WAIT_MS);
    return response;
  }
}

class Refusal extends Error {
  constructor(readonly status: number) {
    super(t`It answered ${status}.`);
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
