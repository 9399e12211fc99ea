import { t } from '../../core/l10n.ts';
import type { Reply, Request } from '../../core/request.ts';
import type { Store } from '../../core/store.ts';
import { notify } from '../notifications.ts';
import type { Sources } from '../sources.ts';

export const sayAlreadyAnswered = (): void => void notify('info', t`That request was already answered.`);

/** The one path that every answer takes, from a notification, a row, a card or the palette. */
export class Responder {
  readonly #answering = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly sources: Sources,
  ) {}

  async reply({ id }: Pick<Request, 'id'>, reply: Reply): Promise<void> {
    const request = this.store.request(id);
    const session = request && this.store.session(request.sessionId);
    if (!request || !session || this.#answering.has(id)) return sayAlreadyAnswered();
    this.#answering.add(id);
    try {
      const source = await this.sources.of(session);
      if ((await source.reply(request, reply)) === 'already-answered') sayAlreadyAnswered();
    } finally {
      this.#answering.delete(id);
    }
  }
}
