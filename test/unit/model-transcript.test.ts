import { expect, it } from 'vitest';
import { Transcript } from '../../src/model/transcript.ts';

const text = (id, value) => ({ kind: 'text', id, text: value });
const tool = (id, status) => ({ kind: 'tool', id, status });
const turn = (id, startedAt, parts = [], outcome = undefined) => ({ id, startedAt, parts, outcome });

function after(...changes) {
  const transcript = new Transcript();
  for (const change of changes) transcript.apply(change);
  return transcript;
}

it('streams text into its part, and keeps the parts when the turn ends', () => {
  const { turns } = after(
    { type: 'turn', head: { id: 't', startedAt: 1 } },
    { type: 'part', turnId: 't', part: text('p', 'a') },
    { type: 'append', turnId: 't', partId: 'p', text: 'b' },
    { type: 'turn', head: { id: 't', startedAt: 1, outcome: 'done' } },
  );
  expect(turns).toEqual([turn('t', 1, [text('p', 'ab')], 'done')]);
});

it('is not set back by a page that was loaded before the latest events', () => {
  const live = turn('t', 1, [tool('call', 'done'), text('p', 'streamed'), text('q', 'later')], 'done');
  const stale = turn('t', 1, [text('early', 'missed'), tool('call', 'running'), text('p', '')]);
  const { turns } = after({ type: 'page', turns: [live, turn('next', 2)] }, { type: 'page', turns: [stale] });
  expect(turns).toEqual([turn('t', 1, [text('early', 'missed'), ...live.parts], 'done'), turn('next', 2)]);
});

it('puts older pages in front, and changes nothing when a page is repeated', () => {
  const older = { type: 'page', turns: [turn('a', 1, [text('p', 'x')])], hasOlder: false };
  const transcript = after({ type: 'page', turns: [turn('b', 2)], hasOlder: true }, older, older);
  expect(transcript.turns).toEqual([...older.turns, turn('b', 2)]);
  expect(transcript.hasOlder).toBe(false);
});
