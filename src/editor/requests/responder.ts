import { t } from '../../common/l10n.ts';
import type { Reply } from '../../model/request.ts';
import type { Store } from '../../model/store.ts';
import type { Sources } from '../sources.ts';
import { notify } from '../ui/notifications.ts';

/** For a request that no longer waits. It may have gone unanswered, with the program that asked. */
export function sayNoLongerWaiting(store: Store, sessionId?: string): void {
  const session = store.session(sessionId ?? '');
  const isGone = sessionId !== undefined && (!session || session.state === 'interrupted');
  const gone = [t`That request has gone with its session. Nothing was answered.`, session?.detail];
  void notify('info', isGone ? gone.filter(Boolean).join(' ') : t`That request was already answered.`);
}

/** The one path that every answer takes, from a notification, a row, a card or the palette. */
export class Responder {
  readonly #answering = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly sources: Sources,
  ) {}

  async reply({ id, sessionId }: { id: string; sessionId?: string }, reply: Reply): Promise<void> {
    const request = this.store.request(id);
    const session = request && this.store.session(request.sessionId);
    if (!request || !session || this.#answering.has(id)) return sayNoLongerWaiting(this.store, sessionId);
    this.#answering.add(id);
    try {
      const source = await this.sources.of(session);
      if ((await source.reply(request, reply)) === 'already-answered')
        sayNoLongerWaiting(this.store, request.sessionId);
    } finally {
      this.#answering.delete(id);
    }
  }
}
