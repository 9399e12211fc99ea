import * as fc from 'fast-check';

const LARGE = 200_000;

/** Pieces of a syntax in any order. */
export const soup = (pieces, maxLength = 60) =>
  fc
    .array(
      fc.oneof(
        { weight: 9, arbitrary: fc.constantFrom(...pieces) },
        fc.string({ unit: 'binary', maxLength: 3 }),
      ),
      {
        maxLength,
        size: 'max',
      },
    )
    .map((chosen) => chosen.join(''));

/** A few pieces repeated to a large size, which is what makes a parser backtrack or recurse. */
export const pumped = (pieces) =>
  fc
    .record({ before: soup(pieces, 3), unit: soup(pieces, 3).filter(Boolean), after: soup(pieces, 3) })
    .map((parts) => ({ ...parts, times: Math.floor(LARGE / parts.unit.length) }));

export const textOf = (input) =>
  typeof input === 'string' ? input : input.before + input.unit.repeat(input.times) + input.after;

/** One of the samples, with any of its fields left out or replaced by any JSON. */
export const damaged = (samples) => fc.oneof(...samples.map(damage));

function damage(value) {
  const fields = value instanceof Object && Object.entries(value).map(([key, each]) => [key, damage(each)]);
  const whole = Array.isArray(value)
    ? fc.tuple(...fields.map(([, each]) => each))
    : fields
      ? fc.record(Object.fromEntries(fields))
      : fc.constant(value);
  return fc.oneof({ weight: 30, arbitrary: whole }, fc.constant(undefined), fc.jsonValue({ maxDepth: 2 }));
}

/** The values as lines of JSON, some cut short, in chunks that end anywhere. */
export function chunksOf(values) {
  const whole = values.map((value) => JSON.stringify(value) ?? '');
  const cut = fc.tuple(whole, fc.nat(200)).map(([line, length]) => line.slice(0, length));
  const lines = fc.array(fc.oneof({ weight: 9, arbitrary: whole }, cut), { maxLength: 12, size: 'max' });
  return fc.tuple(lines, fc.integer({ min: 1, max: 300 })).map(([all, size]) => {
    const bytes = Buffer.from(`${all.join('\n')}\n`);
    return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
  });
}
