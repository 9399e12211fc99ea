import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RunStream } from '../../src/sources/opencode/run/stream.ts';
import { turnsOf, unsettledTurn } from '../../src/sources/opencode/sync/turn-pages.ts';
import { historyOf } from '../../src/sources/opencode/v2/message-pages.ts';

const DONE = { outcome: 'done' };
const prompt = (text) => ({ kind: 'prompt', text });
const step = (more) => ({ kind: 'step', parts: [], ending: DONE, ...more });
const aside = (more) => ({ kind: 'aside', parts: [], ...more });
const numbered = (messages) => messages.map((message, at) => ({ ...message, id: `${at}`, at }));

async function allTurns(first) {
  const turns = [];
  for (let page = await turnsOf(first); page; page = await page.older?.()) turns.unshift(...page.items);
  return turns;
}

test.each([1, 2, 3, 4, 5])(
  'a prompt that is repeated after a compaction shows once, in pages of %i',
  async (size) => {
    const compaction = [aside({ effect: 'repeat' }), step({ isSummary: true })];
    const messages = numbered([
      prompt('a'),
      step(),
      prompt('b'),
      ...compaction,
      prompt('b'),
      step(),
      prompt('b'),
      ...compaction,
      prompt('c'),
    ]);
    const pageTo = (end) => ({
      items: messages.slice(Math.max(0, end - size), end),
      older: end > size ? async () => pageTo(end - size) : undefined,
    });
    expect((await allTurns(pageTo(messages.length))).map((turn) => turn.prompt)).toEqual([
      'a',
      'b',
      'b',
      'c',
    ]);
  },
);

test('background work is unsettled until the model has answered its report, or the turn is stopped', () => {
  const after = (...more) =>
    unsettledTurn(numbered([prompt('a'), step({ starts: ['sh'] }), step(), ...more]));
  expect([after(), after(aside({ settles: 'sh' })), after(prompt('b'), step())]).toEqual(['0', '0', '0']);
  expect(after(aside({ settles: 'sh' }), step())).toBeUndefined();
  expect(after(aside({ effect: 'stop' }))).toBeUndefined();
});

test('2.x history has one turn for each prompt and subtask, however it is paged', async () => {
  const kinds = fc.array(fc.constantFrom('plain', 'calls a subagent', 'subtask'), { maxLength: 12 });
  const isWhole = fc.asyncProperty(kinds, fc.integer({ min: 1, max: 7 }), async (turns, size) => {
    const [stored, children, expected] = [[], [], []];
    for (const [index, kind] of turns.entries()) {
      const at = index * 10;
      const id = `${kind === 'subtask' ? 'ses' : 'msg'}_${index}`;
      expected.push(id);
      if (kind !== 'plain')
        children.push({ id: `ses_${index}`, time: { created: at + (kind === 'subtask' ? 0 : 3) } });
      stored.push(
        {
          id: `msg_${index}`,
          type: kind === 'subtask' ? 'synthetic' : 'user',
          text: '',
          time: { created: at + 1 },
        },
        {
          id: `step_${index}`,
          type: 'assistant',
          content: [],
          model: {},
          time: { created: at + 2, completed: at + 4 },
        },
        { id: `idle_${index}`, type: 'idle', outcome: 'succeeded', time: { created: at + 5 } },
      );
    }
    const list = async ({ sessionID, limit, cursor = '0' }) => ({
      data: sessionID === 'root' ? stored.toReversed().slice(+cursor, +cursor + limit) : [],
      cursor: { next: `${+cursor + limit}` },
    });
    const client = {
      message: { list },
      session: { inbox: { list: async () => [] }, list: async () => ({ data: children }) },
    };
    const read = await allTurns(await historyOf(client, 'root', size));
    expect(read.map(({ id, outcome }) => [id, outcome])).toEqual(expected.map((id) => [id, 'done']));
  });
  await fc.assert(isWhole, { seed: 9 });
});

describe('a one-shot run', () => {
  const says = (text) => [
    { type: 'step_start' },
    { type: 'text', part: { text } },
    { type: 'step_finish', part: { reason: 'stop' } },
  ];
  function streamOf(...events) {
    const stream = new RunStream();
    for (const event of events) stream.read({ text: JSON.stringify(event) });
    return stream;
  }

  test('that compacts after an overflow is done, and its summary is no part of the answer', () => {
    const overflow = {
      type: 'error',
      error: { name: 'ContextOverflowError', data: { message: 'Too long' } },
    };
    const goOn = { type: 'text', part: { text: 'Continue', metadata: { compaction_continue: true } } };
    const stream = streamOf(overflow, ...says('Summary'), goOn, ...says('Answer'));
    expect(stream.parts).toMatchObject([{ kind: 'notice' }, { kind: 'text', text: 'Answer' }]);
    expect([stream.ending, stream.excuses(1)]).toEqual([DONE, true]);
    expect(streamOf(overflow).ending).toEqual({ outcome: 'failed', reason: 'Too long' });
  });

  test('that leaves work in the background is not done', () => {
    const state = {
      status: 'completed',
      input: { command: 'npm test' },
      metadata: { metadata: { status: 'running' } },
    };
    const { ending } = streamOf({ type: 'tool_use', part: { tool: 'shell', state } }, ...says('Started'));
    expect(ending).toEqual({ outcome: 'incomplete', reason: expect.stringContaining('npm test') });
  });
});
