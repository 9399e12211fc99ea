import { expect } from 'vitest';
import { isOutcome } from '../../src/model/session.ts';
import { OpenCodeSource } from '../../src/sources/opencode/index.ts';
import { createHost } from '../rig/host.ts';
import { script } from '../rig/script.ts';

/** What one engine has of OpenCode, with a record of every state that it was shown. */
export function openWindow(sandbox, options) {
  const host = createHost(sandbox);
  const { store } = host;
  const source = new OpenCodeSource(host, options);
  const turns = ({ id }) => store.transcript(id).turns;
  const parts = (session) => turns(session).at(-1)?.parts ?? [];
  const text = (session) =>
    parts(session)
      .flatMap((part) => (part.kind === 'text' ? part.text : []))
      .join('');

  const changes = [];
  store.onSession(({ before, after }) => {
    if (!after || before?.state === after.state) return;
    changes.push({
      id: after.id,
      state: after.state,
      text: isOutcome(after.state) ? text(after) : '',
      at: Date.now(),
    });
  });
  const changesOf = ({ id }) => changes.filter((change) => change.id === id);

  return {
    host,
    store,
    source,
    turns,
    parts,
    text,
    changesOf,
    calls: (session) => parts(session).filter((part) => part.kind === 'tool'),
    row: ({ id }) => store.session(id),
    states: (session) => changesOf(session).map(({ state }) => state),
    async start(folder, steps, settings = {}) {
      const session = await source.create({
        folder,
        title: 'Test',
        access: 'edit',
        kind: 'task',
        taskId: settings.kind === 'conversation' ? undefined : 'task:test',
        ...settings,
      });
      await source.send(session, script(...steps));
      return session;
    },
    /** Waits for a request from the session or one of its subagents. */
    async request({ id }) {
      await expect.poll(() => store.requestsUnder(id)).not.toEqual([]);
      return store.requestsUnder(id)[0];
    },
    async ending({ id }) {
      await expect.poll(() => store.session(id)?.state).toSatisfy((state) => state && isOutcome(state));
      return store.session(id).state;
    },
    /** Gives every request the same reply until the turn ends, and returns the requests. */
    async answerAll({ id }, reply) {
      const seen = [];
      await expect
        .poll(async () => {
          const [request] = store.requestsUnder(id);
          if (request) seen.push(request);
          if (request) await source.reply(request, reply);
          return store.session(id).state;
        })
        .toSatisfy(isOutcome);
      return seen;
    },
  };
}
