import type { EngineClient } from '../client/engine-client.ts';
import { DisposableStore } from '../common/disposable-store.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { excerpt } from '../common/text.ts';
import { waitFor } from '../common/wait-for.ts';
import type { Request } from '../model/request.ts';
import type { Session } from '../model/session.ts';
import { isActive, STATE_LABELS } from '../model/session.ts';
import type { Transcript } from '../model/transcript.ts';
import { askAtTerminal } from './ask.ts';
import { printProgress } from './output.ts';
import { describeRequest } from './requests.ts';

/** Waits until a session is as wanted, through any restart of the engine. */
export async function until(
  client: EngineClient,
  id: string,
  isWanted: (session: Session) => boolean,
): Promise<Session> {
  const { store } = client;
  let wasStopped = false;
  const watching = client.onDisconnect((reason) => {
    wasStopped = reason === 'stopped';
  });
  try {
    for (;;) {
      const isOver = (session?: Session) => !client.isConnected || !session || isWanted(session);
      await waitFor([store.onSession, client.onDisconnect], () => isOver(store.session(id)));
      if (wasStopped) throw new UserError(`The engine was stopped. “patchbay wait ${id}” starts it again.`);
      const session = store.session(id);
      if (client.isConnected && session) return session;
      await client.call('sources.whenCurrent', {});
      if (!store.session(id)) throw new UserError(`${id} is gone: it was deleted or closed.`);
    }
  } finally {
    watching.dispose();
  }
}

/** Prints what a session does and asks for, and at a terminal takes the user's replies. */
export class Progress extends DisposableStore {
  readonly #client: EngineClient;
  readonly #id: string;
  readonly #printed = new Set<string>();
  #asking?: { requestId: string; withdrawal: AbortController };
  #status = '';

  constructor(client: EngineClient, id: string) {
    super();
    this.#client = client;
    this.#id = id;
    const { transcript } = this.own(client.acquireTranscript(id));
    this.own(transcript.onChange((change) => change.type !== 'append' && this.#printCalls(transcript)));
    this.own(client.store.onSession(() => this.#printStatus()));
    this.own(client.store.onRequests(() => this.#showRequests()));
    this.own({ dispose: () => this.#asking?.withdrawal.abort() });
    this.#printStatus();
    this.#showRequests();
  }

  #printStatus(): void {
    const session = this.#client.store.session(this.#id);
    if (!session || !isActive(session.state)) return;
    const status = [STATE_LABELS[session.state], session.detail].filter(Boolean).join(': ');
    if (status !== this.#status) printProgress(status);
    this.#status = status;
  }

  #printCalls({ turns }: Transcript): void {
    // A line in the middle of a question would hide what is being asked.
    if (this.#asking) return;
    for (const part of turns.at(-1)?.parts ?? []) {
      const isCall = part.kind === 'tool' && (part.subject || part.status !== 'running');
      const line = isCall ? `${part.name} ${part.subject}` : part.kind === 'notice' && part.text;
      if (line && this.#isNew(part.id)) printProgress(`  ${excerpt(line, 200)}`);
    }
  }

  #showRequests(): void {
    const { store } = this.#client;
    if (this.#asking && !store.request(this.#asking.requestId)) this.#asking.withdrawal.abort();
    for (const request of store.requestsUnder(this.#id)) {
      if (this.#asking || !this.#isNew(request.id)) continue;
      printProgress(`Needs you:\n${describeRequest(store, request)}`);
      if (process.stdin.isTTY && process.stderr.isTTY) void this.#ask(request);
      else
        printProgress(
          `Answer in the editor, or with: patchbay ${request.kind === 'question' ? 'answer' : 'allow'}|deny ${request.id}`,
        );
    }
  }

  async #ask(request: Request): Promise<void> {
    const withdrawal = new AbortController();
    this.#asking = { requestId: request.id, withdrawal };
    try {
      const reply = await askAtTerminal(request, withdrawal.signal);
      if (reply) await this.#client.call('request.reply', { requestId: request.id, reply });
      else printProgress(withdrawal.signal.aborted ? 'It no longer waits.' : `It waits as ${request.id}`);
    } catch (error) {
      printProgress(`${messageOf(error)} It waits as ${request.id}`);
    }
    this.#asking = undefined;
    this.#showRequests();
  }

  #isNew(id: string): boolean {
    return !this.#printed.has(id) && Boolean(this.#printed.add(id));
  }
}
