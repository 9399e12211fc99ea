import { expect, test } from 'vitest';
import { endingOf } from '../../src/sources/hrack/endings.ts';
import { Refused } from '../rig/hrack/app.ts';
import { script } from '../rig/script.ts';
import { useTab } from './fixture.ts';

const ALLOW = { kind: 'allow' };

test('one failure ends the turn once, explains the dead end, and a turn typed in HRack clears it', async () => {
  const { source, host, tab, prompts, send, reaches, sessionOf, states, turnsOf, afterMoreLists } =
    await useTab();
  const [fail, again, , works] = prompts('model-error-then-send');
  await send(fail);
  await reaches(tab, 'failed');
  expect(sessionOf(tab).detail).toMatch(/^Invalid API key\..*until a turn typed in HRack succeeds/);
  expect(sessionOf(tab).can).not.toContain('send');
  await expect(send(again)).rejects.toThrow(/not sent.*typed in HRack/);
  await source.rename(sessionOf(tab), 'Still stuck');
  await afterMoreLists();
  expect([states, host.reported, turnsOf(tab).length]).toEqual([['idle', 'working', 'failed'], [], 1]);

  await tab.type('Hello');
  await reaches(tab, 'done');
  await send(works);
  await expect.poll(() => turnsOf(tab).map(({ outcome }) => outcome)).toEqual(['failed', 'done', 'done']);
});

test('a tab that had failed before the window opened shows why, and never as a new failure', async () => {
  const before = ({ tab, prompts }) => tab.type(prompts('model-error-then-send')[0]);
  const { tab, sessionOf, states } = await useTab({ before });
  await expect.poll(() => sessionOf(tab).detail).toContain('Invalid API key');
  expect(states).toEqual(['failed']);
});

test('past 1 MiB a waiting tab needs you, an ended turn is incomplete, and neither is a failure', async () => {
  const before = ({ tab, prompts }) => tab.type(prompts('history-over-1mib')[0]);
  const { store, tab, prompts, send, reaches, sessionOf, states, turnsOf, afterMoreLists } = await useTab({
    before,
  });
  const [, run, plain] = prompts('history-over-1mib');
  await send(run);
  await reaches(tab, 'needs-you');
  expect([sessionOf(tab).detail, store.requests]).toEqual([
    expect.stringMatching(/Answer this tab in HRack.*1 MiB.*\/new/),
    [],
  ]);
  tab.answer('allow');
  await reaches(tab, 'incomplete');
  expect(sessionOf(tab).detail).toMatch(/answer is only in HRack.*1 MiB/);
  await send(plain);
  await reaches(tab, 'incomplete');
  await afterMoreLists();
  expect(states.filter((state) => state !== 'working')).toEqual([
    'done',
    'needs-you',
    'incomplete',
    'incomplete',
  ]);
  expect(turnsOf(tab).map(({ prompt }) => prompt)).toEqual([run, plain]);
});

test('past 1 MiB a turn ends once even when the list is ahead of the event', async () => {
  let watch;
  const before = ({ hrack, tab, prompts }) => {
    hrack.bridge.intercept = ({ method }, socket) => {
      if (method === 'session.watch') watch = socket;
    };
    return tab.type(prompts('history-over-1mib')[0]);
  };
  const { tab, prompts, send, reaches, turnsOf, afterMoreLists } = await useTab({ before });
  await send(prompts('history-over-1mib')[1]);
  await reaches(tab, 'needs-you');
  watch.cork();
  tab.answer('allow');
  await afterMoreLists();
  watch.uncork();
  await reaches(tab, 'incomplete');
  await afterMoreLists();
  expect(turnsOf(tab)).toHaveLength(1);
});

test('a retrying turn stays working, and Esc does not make it done', async () => {
  const { tab, prompts, send, reaches, states, afterMoreLists } = await useTab();
  await send(prompts('model-error-retrying')[0]);
  await afterMoreLists();
  tab.pressEscape();
  await reaches(tab, 'incomplete');
  await afterMoreLists();
  expect(states).toEqual(['idle', 'working', 'incomplete']);
});

test('text cut off by Esc goes to its own turn, not the next', async () => {
  const { hrack, tab, prompts, send, reaches, textsOf } = await useTab();
  const [slow, next] = prompts('human-turn');
  hrack.gates.hold('model');
  await send(slow);
  tab.pressEscape('word word ');
  await reaches(tab, 'incomplete');
  hrack.gates.release('model');
  await send(next);
  await reaches(tab, 'done');
  expect(textsOf(tab)).toEqual(['word word ', 'ok']);
});

test('Esc during a tool stops the turn', async () => {
  const { store, tab, prompts, send, nextRequest, reaches } = await useTab();
  await send(prompts('permission-bash-approve')[0]);
  await nextRequest();
  tab.pressEscape();
  await reaches(tab, 'stopped');
  expect(store.requests).toEqual([]);
});

test.each([
  ['a command', { tool: 'bash', args: { command: 'sleep 60' } }, ['allow']],
  ['a subagent', { tool: 'task', args: { description: 'Look', prompt: script({ hang: true }) } }, []],
])('Esc during %s stops the turn, although it has text', async (_, call, decisions) => {
  const { source, hrack, tab, send, nextRequest, reaches, turnsOf, states } = await useTab();
  hrack.gates.hold('tool');
  await send(script({ text: 'Starting.', ...call }));
  for (const kind of decisions) await source.reply(await nextRequest(), { kind });
  tab.pressEscape();
  await reaches(tab, 'stopped');
  expect([states, turnsOf(tab)[0].parts.find(({ kind }) => kind === 'tool').status]).toEqual([
    ['idle', 'working', 'stopped'],
    'failed',
  ]);
});

test.each([
  [
    { error: 'The user rejected permission to use this specific tool call with the following feedback: no' },
    'done',
  ],
  [{ output: 'User aborted the command\n</shell_metadata>\nis a line of this file' }, 'done'],
  [
    {
      output: JSON.stringify('x\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>').replace(
        'x',
        'x\n…\nx',
      ),
    },
    'stopped',
  ],
])('a turn with an answer and the command result %j is %s', (result, outcome) => {
  expect(endingOf({ text: 'Answer.', tools: [{ name: 'bash', callId: 'a', ...result }] }).outcome).toBe(
    outcome,
  );
});

const whileWaiting = async ({ tab, prompts }) => {
  void tab.type(prompts('watch-late-blocked-then-deny')[0]);
  await expect.poll(() => tab.status).toBe('needs-you');
};

test.each(['here', 'in HRack'])(
  'a denial %s stops a turn whose watch opened while it waited',
  async (where) => {
    const { source, tab, send, nextRequest, reaches, turnsOf, states } = await useTab({
      before: whileWaiting,
      timings: { denialLag: 20 },
    });
    const request = await nextRequest();
    if (where === 'here') await source.reply(request, { kind: 'deny' });
    else tab.answer('deny');
    await reaches(tab, 'stopped');
    await send('Next');
    await reaches(tab, 'done');
    expect(states).toEqual(['working', 'stopped', 'working', 'done']);
    expect(turnsOf(tab)).toMatchObject([
      { parts: [{ output: expect.stringContaining('rejected') }] },
      { parts: [{ text: 'ok' }] },
    ]);
  },
);

test('an event that comes after all corrects that turn and begins no other', async () => {
  let watch;
  const before = (fixture) => {
    fixture.hrack.bridge.intercept = ({ method }, socket) => {
      if (method === 'session.watch') watch = socket;
    };
    return whileWaiting(fixture);
  };
  const { tab, nextRequest, reaches, turnsOf } = await useTab({
    before,
    timings: { denialLag: 20, eventLag: 200 },
  });
  await nextRequest();
  watch.cork();
  tab.answer('allow');
  await expect.poll(() => turnsOf(tab)[0].outcome).toBeDefined();
  watch.uncork();
  await reaches(tab, 'done');
  expect(turnsOf(tab)).toMatchObject([{ outcome: 'done', parts: [{ status: 'done' }, { text: 'ok' }] }]);
});

test('a denial that OpenCode reports as an error, as for doom_loop, is a stop', async () => {
  const { tab, send, reaches, sessionOf } = await useTab();
  await send(script({ status: 400, text: 'The user rejected permission to use this specific tool call.' }));
  await reaches(tab, 'stopped');
  expect(sessionOf(tab).detail).toMatch(/was denied.*until a turn typed in HRack succeeds/);
});

test('a turn that works for long with no news says that its model may hang', async () => {
  const { tab, send, sessionOf } = await useTab({ timings: { silence: 50 } });
  await send(script({ hang: true }));
  await expect
    .poll(() => sessionOf(tab))
    .toMatchObject({ state: 'working', detail: expect.stringContaining('hangs') });
});

test('a turn that HRack calls idle after five silent minutes is not done, and can still finish', async () => {
  const { hrack, tab, send, reaches, sessionOf, textsOf } = await useTab();
  await send(script({ text: 'At last.', holdUntil: 'go' }));
  tab.fallSilent();
  await reaches(tab, 'idle');
  expect(sessionOf(tab).detail).toContain('may still be running');
  hrack.gates.release('go');
  await reaches(tab, 'done');
  expect(textsOf(tab)).toEqual(['At last.']);
});

test('a late watch on a waiting tab shows its request and the turn so far', async () => {
  const before = async ({ tab, prompts }) => {
    void tab.type(prompts('watch-late')[0]);
    await expect.poll(() => tab.status).toBe('needs-you');
  };
  const { source, tab, nextRequest, reaches, textsOf } = await useTab({ before });
  const request = await nextRequest();
  expect([request.subjects[0].target, textsOf(tab)]).toEqual(['wc -l add.js', ['Counting.']]);
  await source.reply(request, ALLOW);
  await reaches(tab, 'done');
  expect(textsOf(tab)).toEqual(['Counting.One line.']);
});

const afterOneTurn = ({ tab, prompts }) => tab.type(prompts('turn-stale-cache')[0]);

test('a late watch on a done tab keeps the turn before out of the next one', async () => {
  const { source, tab, prompts, send, nextRequest, textsOf, turnsOf } = await useTab({
    before: afterOneTurn,
  });
  await send(prompts('watch-late')[0]);
  const request = await nextRequest();
  expect(textsOf(tab)).toEqual(['A new answer.', 'Counting.']);
  await source.reply(request, ALLOW);
  await expect.poll(() => textsOf(tab)).toEqual(['A new answer.', 'Counting.One line.']);
  expect(turnsOf(tab).map(({ outcome, parts }) => [outcome, parts.length])).toEqual([
    ['done', 1],
    ['done', 3],
  ]);
});

test('a denial in the turn before does not count against the next one', async () => {
  const before = async ({ tab, prompts }) => {
    const ended = tab.type(prompts('watch-late-blocked-then-deny')[0]);
    await expect.poll(() => tab.status).toBe('needs-you');
    tab.answer('deny');
    await ended;
  };
  const { tab, send, turnsOf } = await useTab({ before });
  await send('Next');
  await expect.poll(() => turnsOf(tab).map(({ outcome }) => outcome)).toEqual(['stopped', 'done']);
});

test("HRack's cached turn is marked as such and is not repeated", async () => {
  const { source, tab, prompts, send, sessionOf, turnsOf, textsOf } = await useTab({ before: afterOneTurn });
  await source.loadTurns(sessionOf(tab), 'newest');
  expect(turnsOf(tab)).toMatchObject([{ parts: [{ kind: 'notice' }, { text: 'A new answer.' }] }]);
  await send(prompts('turn-stale-cache')[1]);
  await expect.poll(() => textsOf(tab)).toEqual(['A new answer.', 'Second answer.']);
});

test('a turn that fails after a late watch does not repeat the known turn before', async () => {
  const { source, tab, prompts, send, reaches, sessionOf, textsOf } = await useTab({ before: afterOneTurn });
  await source.loadTurns(sessionOf(tab), 'newest');
  await send(prompts('model-error-then-send')[0]);
  await reaches(tab, 'failed');
  expect(textsOf(tab)).toEqual(['A new answer.', '']);
});

test.each([
  [
    'refuses',
    () => {
      throw new Refused('unavailable', 'No');
    },
  ],
  ['has moved on', (tab) => Object.assign(tab, { cachedTurn: { text: 'A later turn.', tools: [] } })],
])('two turns are shown together with a warning when the cache %s', async (_, meddle) => {
  const { hrack, tab, prompts, send, turnsOf } = await useTab({ before: afterOneTurn });
  hrack.bridge.intercept = ({ method }) => method === 'session.turn' && meddle(tab);
  await send(prompts('turn-stale-cache')[1]);
  const parts = [
    { kind: 'notice', text: expect.stringContaining('turn before') },
    { text: 'A new answer.Second answer.' },
  ];
  await expect.poll(() => turnsOf(tab)).toMatchObject([{ parts }]);
});

test("a new tab neither shows nor renames the folder's other conversation", async () => {
  const { source, hrack, folder, tab, prompts, send, follow, reaches, sessionOf, textsOf } = await useTab();
  const [inA, inB] = prompts('second-tab-same-folder');
  await send(inA);
  await reaches(tab, 'done');
  const second = hrack.openTab({ folder, name: 'B' });
  await follow(second);
  await source.loadTurns(sessionOf(second), 'newest');
  expect([textsOf(second), sessionOf(second).can]).toEqual([[], ['close', 'send']]);
  await expect(source.rename(sessionOf(second), 'Meant for B')).rejects.toThrow('another conversation');
  expect([...hrack.callsTo('session.turn'), ...hrack.callsTo('session.rename')]).toEqual([
    { sessionId: tab.sessionId },
  ]);

  await source.send(sessionOf(second), inB);
  await reaches(second, 'done');
  expect([textsOf(tab), textsOf(second)]).toEqual([['Answer from tab A.'], ['Answer from tab B.']]);
  expect(sessionOf(second).can).toContain('rename');
});

test('a cut output is legible and marked, and casts no doubt on the turn', async () => {
  const { source, tab, prompts, send, nextRequest, reaches, turnsOf } = await useTab();
  await send(prompts('truncation-tool-output')[0]);
  await source.reply(await nextRequest(), ALLOW);
  await reaches(tab, 'done');
  const [call, text, notice] = turnsOf(tab)[0].parts;
  expect(call.output).toMatch(/^(x{99}\n){2}[x\n]+\n…\n[x\n]+$/);
  expect([text.text, notice.kind]).toEqual(['Done.', 'notice']);
});

test('a requested mode is never shown as the mode, and a failed request is a failure', async () => {
  const { source, hrack, tab, prompts, send, reaches, sessionOf, afterMoreLists } = await useTab();
  await send(prompts('mode')[0]);
  await reaches(tab, 'done');
  const before = sessionOf(tab);
  await source.requestMode(before, 'plan');
  await afterMoreLists();
  expect([tab.mode, sessionOf(tab)]).toEqual(['plan', before]);
  hrack.bridge.intercept = ({ method }) => {
    if (method === 'session.mode') throw new Refused('uncontrolled', 'fetch failed');
  };
  await expect(source.requestMode(before, 'build')).rejects.toThrow('fetch failed');
});
