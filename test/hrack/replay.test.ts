import { once } from 'node:events';
import { connect } from 'node:net';
import { setImmediate as nextTick } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { readLines } from '../../src/platform/lines.ts';
import { HOST, Refused } from '../rig/hrack/app.ts';
import { earlierConversation, useHrack, useSandbox } from './fixture.ts';
import { excerptOf, linesOf, SOCKET_RECORDINGS } from './recordings.ts';

const UBUNTU = { installationId: 'opencode:df0c33939889e565', runtime: { kind: 'wsl', distro: 'Ubuntu' } };
const hold =
  (name) =>
  ({ gates }) =>
    gates.hold(name);
const release =
  (name) =>
  ({ gates }) =>
    gates.release(name);
const worksAfterDenial = ({ tab }) => Object.assign(tab, { worksAfterDenial: true });
const cached =
  (name, id) =>
  ({ tab, folder }) => {
    tab.cachedTurn = linesOf(name, folder).find(
      ({ dir, message }) => dir === 'recv' && message.id === id,
    ).message.result.delta;
  };

/** What happened off the socket, by recording and by the time of the line that it came before. */
const OFF_SOCKET = {
  'all-methods': { 56461: worksAfterDenial },
  'already-answered': {
    310: hold('tool'),
    2122: ({ tab }) => tab.answer('allow'),
    4997: release('tool'),
    6469: ({ tab }) => tab.answer([['Vitest']]),
  },
  'history-over-1mib': { 12544: ({ tab }) => tab.answer('allow') },
  'hrack-quits': { 16949: (hrack) => hrack.stop() },
  'human-opened-tab': { 12388: ({ openTab, folder }) => openTab({ folder }) },
  'human-turn': {
    50799: ({ tab }) => tab.type('Hello'),
    50805: hold('model'),
    54014: ({ tab }) => tab.pressEscape('word '.repeat(8)),
    54903: release('model'),
    56650: ({ tab }) => tab.close(),
  },
  'model-error-retrying': { 9952: ({ tab }) => tab.pressEscape() },
  'model-error-then-send': { 10529: ({ tab }) => tab.type('Hello') },
  'multiple-installations': {
    11: ({ app }) => {
      app.installations = [HOST, UBUNTU];
      app.models.push('local/vendor/model-a', 'local/vendor/model-b');
    },
  },
  'send-right-after-create': { 73: hold('start-up'), 27599: release('start-up') },
  'send-twice': {
    315: hold('submit'),
    2622: release('submit'),
    5645: hold('status'),
    7910: release('status'),
  },
  'send-while-busy': {
    312: (hrack) => [hold('status')(hrack), hold('model')(hrack)],
    2337: release('status'),
    2343: cached('send-while-busy', 'r6'),
    3512: release('model'),
  },
  'turn-stale-cache': { 8: cached('turn-stale-cache', 'r2') },
  'watch-late-blocked-then-deny': { 982: worksAfterDenial },
  'uncontrolled-slow-start': { 50: ({ app }) => Object.assign(app, { nextStart: 'slowly' }) },
};

const RANDOM = /^(?:[\da-f-]{36}|[\dA-Z]{26}|(?:call|que|ses|msg)_[\w-]+|opencode:ses_.*)$/;

/** Pairs each recorded random id with the stand-in's, once and for good. */
function createIds() {
  const pairs = new Map();
  const translate = (value) =>
    JSON.parse([...pairs].reduce((json, [from, to]) => json.replaceAll(from, to), JSON.stringify(value)));
  function learn(recorded, actual) {
    if (
      typeof recorded === 'string' &&
      RANDOM.test(recorded) &&
      !pairs.has(recorded) &&
      !recorded.startsWith('00000000')
    )
      pairs.set(recorded, actual);
    if (recorded instanceof Object)
      for (const key of Object.keys(recorded)) learn(recorded[key], actual?.[key]);
  }
  const steady = (value) =>
    JSON.parse(
      JSON.stringify(value)
        .replace(/"occurredAt":\d+/g, '"occurredAt":0')
        .replace(/task id=\S+/g, ''),
    );
  return {
    translate: (value) => (typeof value === 'string' && pairs.get(value)) || translate(value),
    expectSame(actual, recorded) {
      learn(recorded, actual);
      // Request ids hold a session id, so the longest are replaced first.
      const sorted = [...pairs].sort(([a], [b]) => b.length - a.length);
      pairs.clear();
      for (const [from, to] of sorted) pairs.set(from, to);
      expect(steady(actual)).toEqual(steady(translate(recorded)));
    },
  };
}

function open(path) {
  const socket = connect(path);
  const connection = { socket, received: [], isClosed: false };
  void (async () => {
    for await (const line of readLines(socket)) connection.received.push(JSON.parse(line.text));
    connection.isClosed = true;
  })().catch(() => {});
  onTestFinished(() => void socket.destroy());
  return connection;
}

const soon = (read) => expect.poll(read, { interval: 1 });

/** The stand-in gets as far as it can within a few turns of the event loop. */
async function settle() {
  for (let turn = 0; turn < 6; turn++) await nextTick();
}

test.each(SOCKET_RECORDINGS)('the stand-in answers as the real bridge did in %s', async (name) => {
  const { sandbox, folder } = useSandbox();
  const hrack = await useHrack(sandbox);
  const lines = linesOf(name, folder);
  const [existing] = (lines[0].message.method === 'sessions.list' && lines[1].message.result) || [];
  if (existing)
    hrack.openTab({ folder, model: existing.model, mode: existing.agent, status: existing.status });

  const ids = createIds();
  const connections = new Map();
  const offSocket = { ...OFF_SOCKET[name] };
  for (const { t, conn, dir, message } of lines) {
    await offSocket[t]?.({ ...hrack, folder, tab: hrack.app.tabs[0] });
    delete offSocket[t];
    await settle();
    if (message.by === 'connect-error') {
      expect((await once(connect(hrack.socket), 'error'))[0].code).toBe(message.code);
      continue;
    }
    if (!connections.has(conn)) connections.set(conn, open(hrack.socket));
    const connection = connections.get(conn);
    const { socket, received } = connection;

    if (dir === 'send') {
      const line = typeof message === 'string' ? message : JSON.stringify(ids.translate(message));
      socket.write(`${line.replace('0'.repeat(64), hrack.token)}\n`);
    } else if (dir === 'recv') {
      const position = () => received.findIndex(({ id }) => id === message.id);
      await soon(position).not.toBe(-1);
      ids.expectSame(received.splice(position(), 1)[0], message);
    } else if (message.by === 'server') await soon(() => connection.isClosed).toBe(true);
    else socket.end();
  }
  await settle();
  expect([...connections.values()].flatMap(({ received }) => received)).toEqual([]);
  expect(offSocket).toEqual({});
});

const escapeAfter = async (tab, calls) => {
  await settle();
  for (const decision of calls) tab.answer(decision);
  await settle();
  tab.pressEscape();
};

/** For each excerpt: the model's steps, and what was done in the terminal before and after the message. */
const EXCERPTS = {
  'Esc during a command': {
    steps: [
      {
        text: 'I will run the migration now.',
        tool: 'bash',
        args: { command: 'sleep 60', description: 'run it' },
      },
    ],
    before: ({ gates }) => gates.hold('tool'),
    after: (tab) => escapeAfter(tab, ['allow']),
  },
  'Esc during a subagent': {
    steps: [
      {
        text: 'Delegating.',
        tool: 'task',
        args: { description: 'Look', prompt: 'escsubc', subagent_type: 'general' },
      },
    ],
    after: (tab) => escapeAfter(tab, []),
  },
  'A conversation resumed with /sessions in a new tab': {
    steps: [{ text: 'Four.' }],
    async before(hrack, tab) {
      tab.agent.conversation = await earlierConversation(hrack, tab.folder);
    },
  },
  'A message to a TUI in shell mode': { before: (_, tab) => Object.assign(tab, { isInShellMode: true }) },
};

test.each(Object.keys(EXCERPTS))('the stand-in reports what the real bridge did for: %s', async (name) => {
  const { sandbox, folder } = useSandbox();
  const { steps, before, after } = EXCERPTS[name];
  const lines = excerptOf(name, folder);
  const { text } = lines.find(({ m }) => m === 'session.send').p;
  const hrack = await useHrack(sandbox, {
    improvise: (prompt) => (prompt === text ? steps : [{ hang: true }]),
  });
  const tab = hrack.openTab({ folder });
  const events = [];
  tab.watch({ event: (event) => events.push(event), end() {} });
  await before?.(hrack, tab);
  await Promise.all([tab.type(text), after?.(tab)]);
  await soon(() => events.at(-1)?.type).toBe('turn');

  const tools = new Map(events.flatMap(({ delta }) => delta.tools).map((tool) => [tool.callId, tool]));
  const told = { text: events.map(({ delta }) => delta.text).join(''), tools: [...tools.values()] };
  const ids = createIds();
  ids.expectSame(told, lines.find(({ ev }) => ev).delta);
  for (const { r } of lines.filter(({ m }) => m === 'session.turn'))
    ids.expectSame(tab.cachedTurn, r.value.delta);
});

test("the stand-in's hrack command prints and exits as the real one did", async () => {
  const { sandbox, folder } = useSandbox();
  const hrack = await useHrack(sandbox);
  const ids = createIds();
  const parsed = (stdout, argv) => {
    if (argv[1] === 'watch')
      return stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    return /^[[{]/.test(stdout) ? JSON.parse(stdout) : stdout;
  };
  const start = ({ argv, env }) =>
    execa(hrack.executable, ids.translate(argv), {
      env: { ...sandbox.env, ...env },
      reject: false,
      stripFinalNewline: false,
    });
  async function check(run, child) {
    const { stdout, stderr, exitCode } = await child;
    ids.expectSame(parsed(stdout, run.argv), parsed(run.stdout, run.argv));
    expect({ note: run.note, stderr, exitCode }).toEqual({
      note: run.note,
      stderr: run.stderr,
      exitCode: run.exitCode,
    });
  }
  hrack.bridge.intercept = ({ method }) => {
    if (method === 'session.mode') throw new Refused('uncontrolled', 'fetch failed');
  };

  // A run that stays open is listed where it started, and is checked once the event that ends it has come.
  const stillOpen = [];
  for (const run of linesOf('cli-runs', folder)) {
    if (run.note === 'watch when HRack quits')
      ids.expectSame(hrack.openTab({ folder }).sessionId, run.argv[2]);
    if (run.note === 'HRack not running') await hrack.stop();
    const watches = hrack.app.tabs[0]?.watches;
    const watching = watches?.size;
    const child = start(run);
    if (/^watch|quits$/.test(run.note)) {
      await soon(() => watches.size).toBe(watching + 1);
      if (run.note.includes('SIGINT')) {
        child.kill('SIGINT');
        await soon(() => watches.size).toBe(watching);
      }
      stillOpen.push([run, child]);
    } else await check(run, child);
  }
  for (const [run, child] of stillOpen) await check(run, child);
});
