import { existsSync } from 'node:fs';
import { parseJson } from '../../../src/platform/json.ts';
import type { Decision, Pending } from './agent.ts';
import { type App, Refused } from './app.ts';
import type { Tab } from './tab.ts';

export type Params = Record<string, unknown>;
type Method = (app: App, params: Params) => unknown;

const NOT_READY = 'OpenCode native session is not ready';
const invalid = (message: string) => new Refused('invalid', message);

function text(params: Params, name: string): string {
  const value = params[name];
  if (value && typeof value === 'string') return value;
  throw invalid(value ? `${name} must be a string` : `${name} is required`);
}

function modeIn({ agent = 'build' }: Params): string {
  if (agent === 'build' || agent === 'plan') return agent;
  throw invalid('agent must be build or plan');
}

function nameIn({ name = 'OpenCode' }: Params): string {
  if (typeof name === 'string' && name.length <= 128) return name;
  throw invalid('name must be 1–128 characters');
}

/** HRack cuts an id at its second slash. */
const modelsOf = (app: App) => [...new Set(app.models.map((id) => id.split('/').slice(0, 2).join('/')))];

function identityOf({ sessionId, terminalId, name, model, mode, folder, installation }: Tab) {
  return { sessionId, terminalId, name, model, agent: mode, workspace: folder, ...installation };
}

function decide(app: App, params: Params, kind: Pending['kind'], decision: () => Decision) {
  const tab = app.tab(params.sessionId);
  const requestId = text(params, 'requestId');
  if (!requestId.includes(kind === 'permission' ? ':approval:' : ':input:'))
    throw invalid(`requestId is not a ${kind} id`);
  const request = tab.agent.pending.find(({ id }) => id === requestId);
  if (request) tab.agent.decide(request, decision());
  return { sessionId: tab.sessionId, requestId, already: request ? undefined : true };
}

function answersIn(params: Params): string[][] {
  const json = parseJson(text(params, 'json'));
  if (json === undefined) throw invalid('answer --json must be valid JSON');
  const answers: unknown = Object(json).answers;
  if (Array.isArray(answers) && answers.every(Array.isArray)) return answers;
  throw new Refused('uncontrolled', 'OpenCode HTTP 400');
}

/** Every method but `session.watch`. They check their parameters in HRack's order. */
export const METHODS: Record<string, Method> = {
  'opencode.models': (app, { installationId }) => ({
    ...app.installation(installationId),
    models: modelsOf(app).map((id) => ({ id, provider: id.split('/')[0], model: id.split('/')[1] })),
  }),

  'opencode.create'(app, params) {
    const options = {
      folder: text(params, 'workspace'),
      model: text(params, 'model'),
      mode: modeIn(params),
      name: nameIn(params),
    };
    if (options.model.split('/').length !== 2) throw invalid(`Invalid model id: ${options.model}`);
    const installation = app.installation(params.installationId);
    if (!modelsOf(app).includes(options.model))
      throw invalid(`Model is not in the installation list: ${options.model}`);
    if (!existsSync(options.folder))
      throw new Refused('unavailable', `ENOENT: no such file or directory, stat '${options.folder}'`);
    const tab = app.openTab({ ...options, installation });
    tab.isControlled = app.nextStart === 'well';
    tab.takesInput = false;
    void app.gates.pass('start-up').then(() => (tab.takesInput = true));
    if (app.nextStart === 'never') tab.close();
    return identityOf(tab);
  },

  'sessions.list': (app) =>
    app.tabs.map((tab) => ({
      ...identityOf(tab),
      status: tab.status,
      pendingAttentionCount: tab.agent.pending.length,
    })),

  'session.send'(app, params) {
    const message = text(params, 'text');
    if (Buffer.byteLength(message) > 64 * 1024) throw invalid('send text exceeds 64 KiB');
    const tab = app.tab(params.sessionId);
    if (tab.status !== 'idle' && tab.status !== 'done')
      throw new Refused('not-allowed', `Cannot send while session is ${tab.status}`);
    if (!tab.isControlled)
      throw new Refused('uncontrolled', 'OpenCode session is not controllable; TUI is still available');
    tab.receive(message);
    return { accepted: true };
  },

  'session.turn'(app, { sessionId }) {
    const tab = app.tab(sessionId);
    tab.cachedTurn ??= (app.conversationOwner(tab) ?? tab).agent.conversation.lastClosedTurn;
    return { sessionId, ...tab.installation, delta: tab.cachedTurn };
  },

  'session.wait'(app, { sessionId, until }) {
    if (until !== 'blocked' && until !== 'turn' && until !== 'exited')
      throw invalid('until must be blocked, turn, or exited');
    const tab = app.tab(sessionId);
    const { promise, resolve, reject } = Promise.withResolvers();
    const stop = tab.watch({
      event: (event) => (event.type === 'failed' ? 'exited' : event.type) === until && resolve(event),
      end: (last) =>
        until === 'exited'
          ? resolve(last)
          : reject(new Refused('unavailable', 'Watch closed before a matching event')),
    });
    return promise.finally(stop);
  },

  'session.approve': (app, params) => ({
    ...decide(app, params, 'permission', () => (params.remember ? 'always' : 'allow')),
    decision: 'approved',
    remember: params.remember === true,
  }),

  'session.deny': (app, params) => ({
    ...decide(app, params, 'permission', () => 'deny'),
    decision: 'denied',
    remember: false,
  }),

  'session.questions'(app, { sessionId }) {
    const { pending } = app.tab(sessionId).agent;
    const questions = pending
      .filter(({ kind }) => kind === 'question')
      .map(({ id, summary, call, callId, conversation }) => {
        const tool = { messageID: `msg_${callId}`, callID: callId };
        return {
          requestId: id,
          summary,
          form: { id: id.split(':').at(-1), sessionID: conversation.id, ...call.args, tool },
        };
      });
    return { sessionId, questions };
  },

  'session.answer': (app, params) => ({
    ...decide(app, params, 'question', () => answersIn(params)),
    answered: true,
  }),

  'session.reject-question': (app, params) => ({
    ...decide(app, params, 'question', () => 'deny'),
    rejected: true,
  }),

  'session.rename'(app, params) {
    const tab = app.tab(params.sessionId);
    tab.name = nameIn(params);
    tab.changed();
    const titleUpdated = app.conversationOwner(tab) !== undefined;
    return {
      sessionId: tab.sessionId,
      name: tab.name,
      titleUpdated,
      error: titleUpdated ? undefined : { message: NOT_READY },
    };
  },

  'session.mode'(app, params) {
    const tab = app.tab(params.sessionId);
    if (!app.conversationOwner(tab)) throw new Refused('uncontrolled', NOT_READY);
    tab.mode = modeIn(params);
    return { sessionId: tab.sessionId, agent: tab.mode };
  },

  'session.close'(app, { sessionId }) {
    app.tab(sessionId).close();
    return { sessionId, closed: true };
  },
};
