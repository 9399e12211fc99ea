import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import type { Reply } from '../../model/reply.ts';
import type { Store } from '../../model/store.ts';
import { notify } from '../ui/notifications.ts';

/** For a request that no longer waits. It may have gone unanswered, with the program that asked. */
export function sayNoLongerWaiting(store: Store, sessionId?: string): void {
  const session = store.session(sessionId ?? '');
  const isGone = sessionId !== undefined && (!session || session.state === 'interrupted');
  const gone = [t`That request has gone with its session. Nothing was answered.`, session?.detail];
  void notify('info', isGone ? gone.filter(Boolean).join(' ') : t`That request was already answered.`);
}

/** For every answer of this window's, from a notification, a row, a card or the palette. */
export async function sendReply(engine: EngineClient, requestId: string, reply: Reply): Promise<void> {
  const sessionId = engine.store.request(requestId)?.sessionId;
  if ((await engine.call('request.reply', { requestId, reply })) === 'already-answered')
    sayNoLongerWaiting(engine.store, sessionId);
}
