import { existsSync } from 'node:fs';
import { createOpencodeClient } from '@opencode-ai/sdk/v2/client';
import * as z from 'zod/mini';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import { configErrorOf } from '../connection/config-error.ts';
import { storedDenials } from '../metadata.ts';
import type { Transport } from '../server.ts';
import {
  largerPage,
  type Message,
  type Paged,
  type PendingRequest,
  type Server,
  type ServerAnswer,
  type SessionInfo,
} from '../server.ts';
import { metadataOf } from '../session-mark.ts';
import { composing } from './compose.ts';
import { translator } from './events.ts';
import { resume, tell } from './notices.ts';
import { policyOf } from './policy.ts';
import { at, STRICT } from './sdk-options.ts';
import { messagesOf, permissionOf, questionOf, sessionOf } from './wire.ts';

const ALL = 100_000;
const NotFound = z.object({ cause: z.object({ status: z.literal(404) }) });

function unlessMissing(error: unknown): undefined {
  if (!NotFound.safeParse(error).success) throw error;
}

/** The server cannot list its permissions while one lacks an optional input, as a web request does its timeout. */
function unlessUnlistable(error: unknown): undefined {
  if (!(error instanceof Error && /^Expected JSON value/.test(error.message))) throw error;
}

/** OpenCode 1.x. */
export function adapt(transport: Transport): Server {
  const client = createOpencodeClient(transport);

  async function sessions(directory: string, limit: number, cursor?: number): Promise<Paged<SessionInfo>> {
    const { data, response } = await client.experimental.session.list({ directory, limit, cursor }, STRICT);
    const items = data.map(sessionOf);
    const oldest = items.at(-1)?.updatedAt;
    if (!response.headers.has('x-next-cursor') || oldest === undefined) return { items };
    // The cursor is a time, so pages overlap by a millisecond or they would skip sessions that share it.
    return { items, older: () => sessions(directory, limit, oldest + 1 === cursor ? oldest : oldest + 1) };
  }

  async function messages(session: SessionInfo, limit: number, before?: string): Promise<Paged<Message>> {
    const { data, response } = await client.session.messages({ ...at(session), limit, before }, STRICT);
    const cursor = response.headers.get('x-next-cursor');
    return {
      items: data.flatMap(messagesOf),
      older: cursor ? () => messages(session, largerPage(limit), cursor) : undefined,
    };
  }

  function submit({ folder }: SessionInfo, pending: PendingRequest, answer: ServerAnswer) {
    const target = { requestID: pending.id, directory: folder };
    if (answer.kind === 'answer')
      return client.question.reply(
        { ...target, answers: answer.answers.map((labels) => [...labels]) },
        STRICT,
      );
    if (pending.kind === 'question') return client.question.reject(target, STRICT);
    if (answer.kind === 'allow') return client.permission.reply({ ...target, reply: 'once' }, STRICT);
    return client.permission.reply(
      { ...target, reply: 'reject', message: answer.reason || undefined },
      STRICT,
    );
  }

  const answer: Server['answer'] = async (...args) => Boolean(await submit(...args).catch(unlessMissing));

  return {
    ...composing(client),
    heartbeatSeconds: 10,
    sessions,
    messages,
    answer,
    discard: (session, pending) => answer(session, pending, { kind: 'deny' }),

    async *events(onActivity) {
      const translate = translator();
      // The client's own retries are silent, and would hide the gap.
      const { stream } = await client.global.event({ sseMaxRetryAttempts: 1, onSseEvent: onActivity });
      for await (const { payload } of stream) {
        const event = translate(payload);
        if (event) yield event;
      }
    },

    async warm(directory) {
      // The server decodes a session's folder once too often, and would work in another one.
      if (/%[\da-f]{2}/i.test(directory) && !isUndecodable(directory))
        throw new UserError(
          t`OpenCode 1.x cannot work in ${directory}, because it misreads the % in that path. Rename the folder, or use OpenCode 2.`,
        );
      const [{ data }] = await Promise.all([
        client.config.providers({ directory }, STRICT),
        client.file.list({ directory, path: '.' }),
      ]);
      const hasModel = data.providers.some(({ models }) => Object.keys(models).length > 0);
      if (hasModel) return { hasModel };
      // Otherwise the server would never notice the provider that the user is about to connect.
      await client.instance.dispose({ directory }, STRICT);
      const { data: anySession } = await client.experimental.session.list({ limit: 1 }, STRICT);
      return { hasModel, isUnused: anySession.length === 0 };
    },

    async policy(directory) {
      const [agents, paths] = await Promise.all([
        client.app.agents({ directory }, STRICT),
        client.path.get({ directory }, STRICT),
      ]);
      const all = agents.data.map(({ name, description, model, variant, mode, hidden, permission }) => ({
        name,
        description,
        model: model && { providerID: model.providerID, id: model.modelID, variant: variant ?? undefined },
        mode,
        hidden: Boolean(hidden),
        rules: permission,
      }));
      return policyOf(all, paths.data.worktree, directory);
    },

    async session(sessionID) {
      const found = await client.session.get({ sessionID }, STRICT).catch(unlessMissing);
      return found && sessionOf(found.data);
    },

    busyFolders: async () => [],

    async hasRunningTurn(start) {
      const { data } = await client.experimental.session.list({ start, limit: ALL }, STRICT);
      for (const directory of new Set(data.map((session) => session.directory))) {
        if (!existsSync(directory)) continue;
        const statuses = await client.session.status({ directory }, STRICT).catch((error) => {
          // Nothing runs in a folder that cannot be loaded.
          if (!configErrorOf(error)) throw error;
        });
        if (Object.values(statuses?.data ?? {}).some(({ type }) => type !== 'idle')) return true;
      }
      return false;
    },

    async running(directory) {
      const { data } = await client.session.status({ directory }, STRICT);
      const busy = Object.entries(data).filter(([, status]) => status.type !== 'idle');
      return new Map(
        busy.map(([id, status]) => [
          id,
          status.type === 'retry'
            ? { retry: { attempt: status.attempt, at: status.next, reason: status.message } }
            : {},
        ]),
      );
    },

    async pendingRequests(directory) {
      const [permissions, questions] = await Promise.all([
        client.permission.list({ directory }, STRICT).catch(unlessUnlistable),
        client.question.list({ directory }, STRICT),
      ]);
      return permissions && [...permissions.data.map(permissionOf), ...questions.data.map(questionOf)];
    },

    async create({ folder, title, agent, rules, mark }) {
      const draft = {
        directory: folder,
        title,
        agent: agent.name,
        model: agent.model,
        permission: [...rules],
        metadata: metadataOf(mark),
      };
      return sessionOf((await client.session.create(draft, STRICT)).data);
    },

    async setRules(session, rules) {
      await client.session.update({ ...at(session), permission: [...rules] }, STRICT);
    },

    async setMark(session, mark) {
      await client.session.update({ ...at(session), metadata: metadataOf(mark) }, STRICT);
    },

    async setDenials(session, denials) {
      const { metadata } = (await client.session.get(at(session), STRICT)).data;
      await client.session.update(
        { ...at(session), metadata: { ...metadata, ...storedDenials(denials) } },
        STRICT,
      );
    },

    tell: (session, notice) => tell(client, session, notice),
    resume: (session) => resume(client, session),

    /** 1.x gives a reason to one request only and ends the turn for the others, so the reasons go as a notice. */
    async denyAll(session, pending, reasons) {
      await tell(client, session, { text: reasons, key: pending.id, effect: 'resume' });
      return answer(session, pending, { kind: 'deny' });
    },

    async stop(family) {
      const abort = (session: SessionInfo) => client.session.abort(at(session), STRICT);
      // An abort first waits for the subagents to end, and their parent goes on meanwhile. A second one does not wait.
      for (const session of family) {
        const isParent = family.some(({ parentId }) => parentId === session.id);
        await Promise.all([abort(session), isParent && abort(session)]);
      }
    },

    async rename(session, title) {
      await client.session.update({ ...at(session), title }, STRICT);
    },

    async remove(session) {
      await client.session.delete(at(session), STRICT).catch(unlessMissing);
    },
  };
}

function isUndecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return false;
  } catch {
    return true;
  }
}
