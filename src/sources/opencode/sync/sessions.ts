import { type Ability, isActive, type Session, type SessionState } from '../../../model/session.ts';
import type { SourceStore } from '../../../model/source-store.ts';
import { modelId } from '../choice.ts';
import { type Ending, type SessionInfo, storeId } from '../server.ts';

export interface SessionEntry {
  info: SessionInfo;
  state: SessionState;
  detail?: string;
  /** The newest turn at the last reading: null if there was none, and absent before the first. */
  turnId?: string | null;
  /** A prompt that was sent but has not shown up. Until it does, the last ending is not its ending. */
  pendingPrompt?: { readonly since: number };
  /** How events said the turn ended, for when its history does not. */
  outcomeFromEvent?: Ending;
  /** Set while only what the agent started runs. The agent itself may then be free to take a message. */
  background?: { readonly isAgentFree: boolean };
  /** Since when the turn has been seen neither to run nor to have ended. */
  unconfirmedSince?: number;
}

/** The sessions known on one server, by OpenCode's id, and their rows in the store. */
export class Sessions {
  readonly #store: SourceStore;
  readonly #entry = new Map<string, SessionEntry>();

  constructor(store: SourceStore) {
    this.#store = store;
  }

  get all(): SessionEntry[] {
    return [...this.#entry.values()];
  }

  get(id: string): SessionEntry | undefined {
    return this.#entry.get(id);
  }

  /** The session, then its subagents at every depth. */
  family(root: SessionEntry): SessionEntry[] {
    const children = this.all.filter(({ info }) => info.parentId === root.info.id);
    return [root, ...children.flatMap((child) => this.family(child))];
  }

  root(entry: SessionEntry): SessionEntry {
    const parent = this.get(entry.info.parentId ?? '');
    return parent ? this.root(parent) : entry;
  }

  put(info: SessionInfo): SessionEntry {
    const entry = this.get(info.id) ?? { info, state: 'idle' };
    if (info.updatedAt >= entry.info.updatedAt) entry.info = info;
    this.#entry.set(info.id, entry);
    this.#store.putSession(toSession(entry));
    return entry;
  }

  setState(
    entry: SessionEntry,
    state: SessionState,
    detail?: string,
    background?: SessionEntry['background'],
  ): void {
    Object.assign(entry, { state, detail, background });
    if (this.get(entry.info.id) === entry) this.#store.putSession(toSession(entry));
  }

  remove({ info }: SessionEntry): void {
    this.#entry.delete(info.id);
    this.#store.removeSession(storeId(info.id));
  }
}

export function toSession({ info, state, detail, background }: SessionEntry): Session {
  const { parentId } = info;
  const running: Ability[] = isActive(state) ? ['stop'] : [];
  // A server that the agent left running must not keep the user from talking to it.
  if (background?.isAgentFree && !parentId) running.push('send');
  const idle: Ability[] = isActive(state) ? [] : ['send', 'fork', 'compact'];
  return {
    id: storeId(info.id),
    source: 'opencode',
    // On 2.x a subagent inherits its parent's mark.
    taskId: info.parentId ? undefined : info.mark?.taskId,
    folder: info.folder,
    title: info.title,
    state,
    detail,
    parentId: parentId && storeId(parentId),
    choice: { agent: info.agent, model: info.model && modelId(info.model), variant: info.model?.variant },
    updatedAt: info.updatedAt,
    // A prompt sent straight to a subagent would get around its parent's access level.
    can: parentId ? running : [...running, ...idle, 'compose', 'rename', 'delete'],
  };
}
