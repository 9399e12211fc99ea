import { EventEmitter, on } from 'node:events';
import { Unreachable } from '../../src/sources/opencode/connection/endpoint.ts';
import type {
  Ending,
  Message,
  PendingRequest,
  Server,
  ServerEvent,
  SessionInfo,
} from '../../src/sources/opencode/server.ts';
import { advanceCall, beginCall, commandSubject } from '../../src/sources/tool-call.ts';

interface FakeSession {
  info: SessionInfo;
  messages: Message[];
  isRunning: boolean;
}

let lastId = 0;
const newId = (kind: string) => `${kind}_${String(++lastId).padStart(6, '0')}`;

/** An OpenCode whose turns run until the test ends them. The suites in `opencode/` hold the real ones to the same. */
export class FakeServer {
  readonly sessions = new Map<string, FakeSession>();
  /** The text of every prompt that reached a model, and every answer to a request. */
  readonly prompts: string[] = [];
  readonly answers: string[] = [];
  /** Runs before a call of that name, to delay it or make it fail. */
  readonly before: Partial<Record<'create' | 'prompt', () => unknown>> = {};
  readonly #requests = new Map<string, PendingRequest>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  isDown = false;

  /** The latest session with this title, as its agent. */
  agent(title: string) {
    const session = [...this.sessions.values()].findLast(({ info }) => info.title === title);
    if (!session) throw new Error(`No session is named ${title}.`);
    const sessionId = session.info.id;
    return {
      id: sessionId,
      finish: (text = `From ${title}`, ending: Ending = { outcome: 'done' }) =>
        this.#end(session, ending, text),
      say: (text: string) => {
        const partId = `${session.messages.at(-1)?.id}/text`;
        this.#emit({ type: 'part', sessionId, part: { kind: 'text', id: partId, text: '' } });
        this.#emit({ type: 'append', sessionId, partId, text });
      },
      /** As `edit` would: `apply` changes the file. */
      edit: (filePath: string, oldString: string, newString: string, apply: () => void) => {
        const running = beginCall(newId('call'), 'edit', { filePath, oldString, newString });
        apply();
        const part = advanceCall(running, {
          status: 'done',
          output: '',
          resultInfo: { endedAt: Date.now() + 5 },
        });
        session.messages.push({ kind: 'step', id: newId('msg'), at: Date.now(), parts: [part] });
        this.#emit({ type: 'part', sessionId, part });
      },
      ask: (command: string) =>
        this.#ask({
          kind: 'permission',
          permission: 'bash',
          patterns: [command],
          always: [`${command.split(' ')[0]} *`],
          subjects: [commandSubject(command)],
          id: newId('per'),
          sessionId,
        }),
      wonder: (...questions: Extract<PendingRequest, { kind: 'question' }>['questions']) =>
        this.#ask({ kind: 'question', questions, id: newId('que'), sessionId }),
      /** As the 2.x service does after a crash. */
      resume: () => {
        session.isRunning = true;
        this.#emit({ type: 'status', status: 'started', sessionId });
      },
    };
  }

  /** Cuts every turn off, and takes no calls until `isDown` is unset. */
  crash(): void {
    this.isDown = true;
    this.#requests.clear();
    for (const session of this.sessions.values()) session.isRunning = false;
    this.#events.emit('crash');
  }

  /** One connection's view of it. */
  open(signal: AbortSignal): Server {
    const sessionOf = ({ id }: SessionInfo) => this.sessions.get(id) as FakeSession;
    const change = (info: SessionInfo, changes: Partial<SessionInfo>) => {
      sessionOf(info).info = { ...sessionOf(info).info, ...changes };
      this.#emit({ type: 'changed', sessionId: info.id, info: sessionOf(info).info });
    };
    const agents = [
      {
        name: 'build',
        mode: 'primary',
        hidden: false,
        rules: [{ permission: '*', pattern: '*', action: 'allow' }],
      },
    ] as const;
    const calls: Partial<Server> = {
      warm: async () => ({ hasModel: true }),
      policy: async (root) => ({
        agents,
        root,
        launch: 'task',
        subagentsInherit: true,
        neverAsk: [],
        approvals: [],
      }),
      models: async () => [{ id: 'fake/model', name: 'Fake', isFree: true, variants: [], inputs: [] }],
      commands: async () => [],
      busyFolders: async () =>
        [...this.sessions.values()].flatMap(({ isRunning, info }) => (isRunning ? info.folder : [])),
      sessions: async (folder) => ({
        items: [...this.sessions.values()].flatMap(({ info }) => (info.folder === folder ? info : [])),
      }),
      session: async (id) => this.sessions.get(id)?.info,
      messages: async (info) => ({ items: [...(this.sessions.get(info.id)?.messages ?? [])] }),
      running: async () =>
        new Map([...this.sessions].flatMap(([id, { isRunning }]) => (isRunning ? [[id, {}]] : []))),
      pendingRequests: async () => [...this.#requests.values()],
      create: async ({ folder, title = 'Untitled', rules, mark }) => {
        const info = { id: newId('ses'), folder, title, rules, mark, updatedAt: Date.now() };
        this.sessions.set(info.id, { info, messages: [], isRunning: false });
        this.#emit({ type: 'changed', sessionId: info.id, info });
        await this.before.create?.();
        return info;
      },
      prompt: async (info, { text }) => {
        await this.before.prompt?.();
        signal.throwIfAborted();
        const prompt = { kind: 'prompt', id: newId('msg'), at: Date.now(), text } as const;
        this.prompts.push(text);
        sessionOf(info).messages.push(prompt);
        sessionOf(info).isRunning = true;
        this.#emit({ type: 'prompt', sessionId: info.id, prompt });
      },
      answer: async (info, pending, answer) => {
        if (!this.#requests.delete(pending.id)) return false;
        this.answers.push(answer.kind === 'answer' ? JSON.stringify(answer.answers) : answer.kind);
        if (answer.kind === 'deny' && !answer.reason) this.#end(sessionOf(info), { outcome: 'stopped' });
        return true;
      },
      stop: async (family) => {
        for (const session of family.map(sessionOf))
          if (session.isRunning) this.#end(session, { outcome: 'stopped' });
      },
      discard: async (_, { id }) => this.#requests.delete(id),
      setRules: async (info, rules) => change(info, { rules }),
      setMark: async (info, mark) => change(info, { mark }),
      rename: async (info, title) => change(info, { title }),
      remove: async ({ id }) => {
        this.sessions.delete(id);
        this.#emit({ type: 'deleted', sessionId: id });
      },
    };
    const guarded = Object.entries(calls).map(([name, call]) => [
      name,
      async (...args: unknown[]) => {
        this.requireUp();
        const result = await (call as (...args: unknown[]) => unknown)(...args);
        this.requireUp();
        return result;
      },
    ]);
    const events = on(this.#events, 'event', { close: ['crash'], signal });
    return {
      ...Object.fromEntries(guarded),
      heartbeatSeconds: Infinity,
      async *events() {
        yield { type: 'connected' };
        for await (const [event] of events) yield event;
      },
    };
  }

  requireUp(): void {
    if (this.isDown) throw new Unreachable('The fake server does not answer.', 'retry-connection');
  }

  #ask(pending: PendingRequest): string {
    this.#requests.set(pending.id, pending);
    this.#emit({ type: 'asked', sessionId: pending.sessionId, pending });
    return `opencode:${pending.id}`;
  }

  #end(session: FakeSession, ending: Ending, text = ''): void {
    const [id, sessionId] = [newId('msg'), session.info.id];
    session.messages.push({
      kind: 'step',
      id,
      at: Date.now(),
      ending,
      parts: text ? [{ kind: 'text', id, text }] : [],
    });
    session.isRunning = false;
    this.#emit({ type: 'status', status: 'unsure', sessionId });
  }

  #emit(event: ServerEvent): void {
    this.#events.emit('event', event);
  }
}
