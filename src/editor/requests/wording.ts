import { t } from '../../common/l10n.ts';
import { excerpt } from '../../common/text.ts';
import type { Request } from '../../model/request.ts';
import { type RequestSummary, summarize } from '../../model/request-summary.ts';
import type { Store } from '../../model/store.ts';

/** What a notification or a tooltip can show without scrolling. */
const ROOM = 400;

export const summaryOf = (store: Store, request: Request, room = ROOM): RequestSummary =>
  summarize(request, store.session(request.sessionId)?.folder ?? '', room);

export const quoted = (title: string): string => `“${excerpt(title, 60)}”`;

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
