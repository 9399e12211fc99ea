import { OpenCode } from '@opencode/client';
import { storedDenials } from '../metadata.ts';
import type { Transport } from '../server.ts';
import {
  mcpOf,
  type Paged,
  type PendingRequest,
  type Server,
  type ServerAnswer,
  type SessionInfo,
} from '../server.ts';
import { metadataOf } from '../session-mark.ts';
import { activityIn } from './activity.ts';
import { composing } from './compose.ts';
import { translator } from './events.ts';
import { addressOf, answerTo, questionOf } from './forms.ts';
import { halt, isWithdrawn, tell } from './halt.ts';
import { historyOf } from './message-pages.ts';
import { at, unlessMissing } from './sdk-options.ts';
import { messageAfter } from './subtasks.ts';
import { permissionOf, ruleOf, sessionOf, wireRule } from './wire.ts';

/** OpenCode 2.x. */
export function adapt(transport: Transport): Server {
  const client = OpenCode.make(transport);

  // The last page has a cursor too, so only a short page shows the end.
  async function sessions(directory: string, limit: number, cursor?: string): Promise<Paged<SessionInfo>> {
    const page = await client.session.list(cursor ? { limit, cursor } : { limit, directory });
    const next = page.data.length === limit && page.cursor.next;
    return {
      items: page.data.map(sessionOf),
      older: next ? () => sessions(directory, limit, next) : undefined,
    };
  }

  async function session(sessionID: string): Promise<SessionInfo | undefined> {
    const found = await client.session.get({ sessionID }).catch(unlessMissing);
    return found && sessionOf(found);
  }

  /** A bare reject or cancel leaves the turn for the service's next start to resume, so a denial halts. */
  async function submit(asker: SessionInfo, pending: PendingRequest, answer: ServerAnswer): Promise<boolean> {
    const sessionID = asker.id;
    if (pending.kind === 'question') {
      const { target, options } = addressOf(pending);
      const form = await client.session.form.get(target, options);
      if (form.state.status !== 'pending') return false;
      if (answer.kind === 'answer')
        await client.session.form.reply({ ...target, answer: answerTo(form, answer.answers) }, options);
      else if (pending.mcp) await client.session.form.cancel(target, options);
      else await halt(client, [asker]);
      return true;
    }
    const target = { sessionID, requestID: pending.id };
    if (answer.kind === 'allow') await client.permission.reply({ ...target, decision: 'once' });
    else if (answer.kind === 'deny' && answer.reason)
      await client.permission.reply({ ...target, decision: 'reject', message: answer.reason });
    else await client.permission.get(target).then(() => halt(client, [asker]));
    return true;
  }

  const answer: Server['answer'] = async (...args) => (await submit(...args).catch(unlessMissing)) ?? false;
  const compose = composing(client);

  return {
    ...compose,
    heartbeatSeconds: 15,
    sessions,
    messages: ({ id }, limit) => historyOf(client, id, limit),
    session,
    answer,
    denyAll: (asker, pending, reason) => answer(asker, pending, { kind: 'deny', reason }),
    // Only an MCP server's question outlives its turn.
    discard: async (asker, pending) => mcpOf(pending) && answer(asker, pending, { kind: 'deny' }),

    async fork(original, beforeId) {
      const isSubtask = beforeId?.startsWith('ses_');
      return compose.fork(
        original,
        beforeId && isSubtask ? await messageAfter(client, original.id, beforeId) : beforeId,
      );
    },

    async *events(onActivity) {
      const translate = translator();
      for await (const event of client.event.subscribe({ onActivity })) yield* translate(event);
    },

    async warm(folder) {
      return { hasModel: Boolean((await client.model.default(at(folder))).data) };
    },

    async policy(folder) {
      const { project } = await client.location.get(at(folder));
      const [agents, saved] = await Promise.all([
        client.agent.list(at(folder)),
        client.permission.saved.list({ projectID: project.id }),
      ]);
      return {
        agents: agents.data.map(({ id, description, model, mode, hidden, permissions }) => ({
          name: id,
          description,
          model,
          mode,
          hidden,
          rules: permissions.map(ruleOf),
        })),
        launch: 'subagent',
        subagentsInherit: true,
        neverAsk: ['opencode_session_move', 'opencode_worktree_create'],
        root: folder,
        boundary: { outside: '../*' },
        approvals: saved.map(({ action, resource }) => ({ permission: action, pattern: resource })),
      };
    },

    async busyFolders() {
      const busy = await Promise.all(Object.keys(await client.session.active()).map(session));
      return busy.flatMap((each) => each?.folder ?? []);
    },

    running: (folder) => activityIn(client, folder),

    async pendingRequests(folder) {
      const [permissions, forms] = await Promise.all([
        client.permission.request.list(at(folder)),
        client.form.list(at(folder)),
      ]);
      return [
        ...permissions.data.filter((each) => !isWithdrawn(each)).map(permissionOf),
        ...forms.data.map((form) => questionOf(form, folder)),
      ];
    },

    shellOutput: async (folder, id, cursor) =>
      (await client.shell.output({ ...at(folder), id, cursor })).data,

    async create({ folder, title, agent, rules, mark, parentId }) {
      const draft = {
        ...at(folder),
        title,
        parentID: parentId,
        agent: agent.name,
        // The server would take the default model even for an agent that has its own.
        model: agent.model,
        permissions: rules.map(wireRule),
        metadata: metadataOf(mark),
      };
      return sessionOf(await client.session.create(draft));
    },

    setRules: ({ id }, rules) => client.session.update({ sessionID: id, permissions: rules.map(wireRule) }),

    setMark: ({ id }, mark) => client.session.update({ sessionID: id, metadata: metadataOf(mark) }),

    setEnvironment({ id }, env) {
      const set = Object.entries(env).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, value]],
      );
      return client.session
        .environment({ sessionID: id, variables: Object.fromEntries(set) })
        .catch(unlessMissing);
    },

    async setDenials({ id: sessionID }, denials) {
      const { metadata } = await client.session.get({ sessionID });
      await client.session.update({ sessionID, metadata: { ...metadata, ...storedDenials(denials) } });
    },

    tell: ({ id }, notice) => tell(client, id, notice),
    stop: (family) => halt(client, family),
    rename: ({ id }, title) => client.session.update({ sessionID: id, title }),
    remove: ({ id }) => client.session.remove({ sessionID: id }).catch(unlessMissing),
  };
}
