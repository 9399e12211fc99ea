import { t } from '../common/l10n.ts';
import { shortPath } from '../common/paths.ts';
import { excerpt, quoted, revealHidden } from '../common/text.ts';
import type { Request, Subject } from './request.ts';
import type { Store } from './store.ts';

export interface RequestSummary {
  /** Follows the session's name: "wants to run: npm test". */
  readonly text: string;
  /** The same where the session is plain to see: "run: npm test". */
  readonly act?: string;
  readonly note?: string;
  /** Why one may not approve from this text alone. */
  readonly shortfall?: string;
}

/** A command is shown to the letter; only a path may lose the session's folder. */
export const targetOf = ({ isCommand, target }: Subject, folder: string): string =>
  isCommand ? target : shortPath(folder, target);

/** A request in one line, for a place that has room for `limit` characters. */
export function summarize(request: Request, folder: string, limit: number): RequestSummary {
  if (request.kind === 'question') {
    const { questions } = request;
    const first = excerpt(questions[0]?.text ?? '', limit);
    return {
      text: questions.length === 1 ? t`asks: ${first}` : t`has ${questions.length} questions: ${first}`,
    };
  }
  if (request.doubt || request.subjects.length === 0) {
    return { text: t`needs a permission`, shortfall: request.doubt ?? t`It does not say for what.` };
  }
  const whole = request.subjects
    .map((subject) => t`${subject.verb}: ${targetOf(subject, folder)}`)
    .join(t`, and `);
  const { note } = request;
  // A line break would show as a space, which changes what a command means.
  const fits =
    whole.length <= limit &&
    (note?.length ?? 0) <= limit &&
    !whole.includes('\n') &&
    revealHidden(whole).length <= limit;
  const act = fits ? whole : excerpt(whole, Math.min(limit, 80));
  return {
    text: t`wants to ${act}`,
    act,
    ...(fits ? { note } : { shortfall: t`It cannot be shown whole here.` }),
  };
}

/** What a notification or a tooltip can show without scrolling. */
const ROOM = 400;

export const summaryOf = (store: Store, request: Request, room = ROOM): RequestSummary =>
  summarize(request, store.session(request.sessionId)?.folder ?? '', room);

export function askerOf(store: Store, request: Request): string {
  const root = store.rootOf(request.sessionId);
  const name = quoted(root?.title ?? t`A session`);
  return root?.id === request.sessionId ? name : t`A subagent of ${name}`;
}

/** Who asks, for what, and all that must be known before deciding. */
export function sentenceOf(store: Store, request: Request): string {
  const { text, note, shortfall } = summaryOf(store, request);
  return [`${askerOf(store, request)} ${text}`, shortfall ?? note].filter(Boolean).join(' — ');
}
