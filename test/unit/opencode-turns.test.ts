import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { requestOf } from '../../src/sources/opencode/sync/describe-request.ts';
import { resolveOutcome } from '../../src/sources/opencode/sync/resolve-outcome.ts';
import { turnsOf } from '../../src/sources/opencode/sync/turn-pages.ts';
import { answerTo } from '../../src/sources/opencode/v2/forms.ts';

test('history gives the same turns however it is paged', async () => {
  const paged = fc.asyncProperty(
    fc.array(fc.boolean(), { maxLength: 30 }),
    fc.integer({ min: 1, max: 7 }),
    async (kinds, size) => {
      const messages = kinds.map((isPrompt, at) =>
        isPrompt
          ? { kind: 'prompt', id: `${at}`, at, text: 'Go' }
          : { kind: 'step', id: `${at}`, at, parts: [{ id: `${at}` }] },
      );
      const pageTo = (end) => ({
        items: messages.slice(Math.max(0, end - size), end),
        older: end > size ? async () => pageTo(end - size) : undefined,
      });
      const turns = [];
      for (let page = await turnsOf(pageTo(messages.length)); page; page = await page.older?.())
        turns.unshift(...page.items);
      expect(turns).toEqual((await turnsOf({ items: messages })).items);
    },
  );
  await fc.assert(paged, { seed: 7 });
});

describe('a session in which nothing runs', () => {
  const working = { info: {}, state: 'working', turnId: 'old' };
  const done = { id: 'old', outcome: 'done' };

  test('is not done with the turn before the prompt that it awaits', () => {
    const sent = { ...working, pendingPrompt: { since: 0 } };
    expect(resolveOutcome(sent, done, 2000)).toEqual({ kind: 'look-again' });
    expect(resolveOutcome(sent, done, 60_000)).toMatchObject({
      session: { outcome: 'failed' },
      turn: { outcome: 'done' },
    });
    expect(resolveOutcome({ ...working, state: 'failed' }, done, 70_000).session).toBeUndefined();
  });

  test('fails with the cause when an unknown agent keeps its prompt from being stored', () => {
    const outcomeFromEvent = { outcome: 'failed', reason: 'Agent not found' };
    expect(
      resolveOutcome({ ...working, pendingPrompt: { since: 0 }, outcomeFromEvent }, done, 10).session,
    ).toEqual(outcomeFromEvent);
  });

  test('is interrupted only once its turn has stayed without an ending', () => {
    expect(resolveOutcome(working, { id: 'old' }, 0)).toEqual({ kind: 'look-again', doubting: true });
    expect(resolveOutcome({ ...working, unconfirmedSince: 0 }, { id: 'old' }, 1000).session.outcome).toBe(
      'interrupted',
    );
  });

  test('stays idle if its turn may be running in a terminal’s own server', () => {
    expect(resolveOutcome({ info: {}, state: 'idle' }, { id: 'old' }, 0).session).toBeUndefined();
  });
});

test('fragments of a command are never shown as the command', () => {
  const ask = {
    kind: 'permission',
    id: 'a',
    sessionId: 's',
    permission: 'shell',
    patterns: ['echo hi'],
    always: [],
    subjects: [],
  };
  expect(requestOf(ask, undefined, { folder: '/' })).toMatchObject({
    doubt: expect.any(String),
    alwaysReach: undefined,
  });
});

test('a form gets the values behind the chosen labels', () => {
  const fields = [
    { key: 'unseen', type: 'string', hidden: true },
    { key: 'size', type: 'string', options: [{ label: 'Large', value: 'l' }] },
    { key: 'sure', type: 'boolean' },
    { key: 'count', type: 'integer' },
  ];
  expect(answerTo({ fields }, [['Large'], ['No'], ['3']])).toEqual({ size: 'l', sure: false, count: 3 });
  expect(() => answerTo({ fields }, [[], [], ['many']])).toThrow('“count” takes a number');
});
