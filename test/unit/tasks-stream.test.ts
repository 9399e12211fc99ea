import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { answerIn } from '../../src/model/turn.ts';
import { readLines } from '../../src/platform/lines.ts';
import { diagnostic } from '../../src/sources/opencode/diagnostic.ts';
import { RunStream } from '../../src/sources/opencode/run/stream.ts';

const line = (type, part = {}) => `${JSON.stringify({ type, timestamp: 1, sessionID: 'ses_1', part })}\n`;
const call = line('tool_use', { tool: 'read', state: { status: 'completed', input: {}, output: '好' } });
const step = (texts, reason, calls = '') =>
  [
    line('step_start'),
    ...texts.map((text) => line('text', { text })),
    calls,
    line('step_finish', { reason }),
  ].join('');

const texts = fc.array(
  fc.string({ unit: 'binary', maxLength: 6 }).map((text) => `>${text}\u2028`),
  { maxLength: 2 },
);
/** Steps that call a tool, some of which claim to stop, and then a last one. */
const runs = fc
  .tuple(fc.array(fc.tuple(texts, fc.constantFrom('tool-calls', 'stop')), { maxLength: 3 }), texts)
  .map(([earlier, last]) => ({
    bytes: Buffer.from(
      earlier.map(([said, reason]) => step(said, reason, call)).join('') + step(last, 'stop'),
    ),
    answer: [...earlier.flatMap(([said]) => said), ...last].join('\n\n'),
  }));

async function fold(...chunks) {
  const stream = new RunStream();
  for await (const each of readLines(chunks.map((chunk) => Buffer.from(chunk)))) stream.read(each);
  return { ...stream.ending, answer: answerIn(stream.parts) };
}

it('folds any chunking of a run to all of its text, in order', async () => {
  const property = fc.asyncProperty(
    runs,
    fc.array(fc.nat(), { maxLength: 40 }),
    async ({ bytes, answer }, at) => {
      const cuts = [0, ...at.map((cut) => cut % bytes.length).sort((a, b) => a - b)];
      const chunks = cuts.map((cut, index) => bytes.subarray(cut, cuts[index + 1]));
      expect(await fold(...chunks)).toEqual({ outcome: 'done', answer });
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 200 });
});

it('reads every proper prefix as incomplete, unless only the last line feed is missing', async () => {
  const property = fc.asyncProperty(runs, async ({ bytes, answer }) => {
    const others = [];
    for (let length = 0; length < bytes.length; length++) {
      const result = await fold(bytes.subarray(0, length));
      if (result.outcome !== 'incomplete') others.push({ length, ...result });
    }
    expect(others).toEqual([{ length: bytes.length - 1, outcome: 'done', answer }]);
  });
  await fc.assert(property, { seed: 5, numRuns: 12 });
}, 60_000);

it('passes over a plugin’s chatter, but not over a line of its own that it cannot read', async () => {
  const whole = step(['Hi'], 'stop');
  expect(await fold('plugin loaded\n', line('novelty'), whole)).toEqual({ outcome: 'done', answer: 'Hi' });
  expect(await fold('{"type":"text","part":{"te\n', whole)).toMatchObject({ outcome: 'incomplete' });
  expect(await fold(step(['Hi'], 'length'))).toMatchObject({ reason: 'The model reached its output limit.' });
});

it('keeps a diagnostic within 4 KB, with both ends and no secret', () => {
  const secrets =
    'Bearer abc.def.ghi1 "apiKey":"12345678" https://me:hunter2@host sk-proj-abcdefgh from-the-env';
  const text = diagnostic(`Start ${secrets} ${'好'.repeat(5000)} End`, { MY_TOKEN: 'from-the-env' });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4096);
  expect(text).toMatch(
    /^Start Bearer \*\*\* "apiKey":"\*\*\*" https:\/\/\*\*\*@host \*\*\* \*\*\* 好+\n…\n好+ End$/,
  );
});
