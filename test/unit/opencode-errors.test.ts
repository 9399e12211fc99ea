import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { diagnostic } from '../../src/sources/opencode/diagnostic.ts';
import { ErrorOutput } from '../../src/sources/opencode/error-output.ts';

const syntaxError = (file) =>
  `\n--- JSONC Input ---\n${file}\n--- Errors ---\nCommaExpected at line 2, column 53\n   Line 2: "x": "hunter2" "b"\n      ^\n--- End ---`;

test.each([
  [
    `\x1b[91mError: \x1b[0m/a/opencode.json: ${syntaxError('{"x": "hunter2"}')}`,
    /opencode.json: \nCommaExpected at line 2, column 53$/,
  ],
  [
    JSON.stringify({ path: '/a/opencode.json', message: syntaxError('{"x": "hunter2"}') }),
    /opencode.json.*line 2, column 53/s,
  ],
  [
    '↳ Expected "manual" | "auto", got "a, got \\" hunter2" share',
    /^- Expected "manual" \| "auto" at share$/,
  ],
  [
    '↳ Expected object, got {"headers":{"A":"hunter2"}} mcp.my server',
    /^- Expected object at mcp.my server$/,
  ],
  [
    '↳ Expected string, got 2222 provider.x.options.apiKey',
    /^- Expected string at provider.x.options.apiKey$/,
  ],
  ['↳ Invalid data ["hunter2"] plugin', /^- Invalid data at plugin$/],
  [`↳ Expected string, got ["a", "${' hunter2'.repeat(20_000)}"] model`, /^- Expected string$/],
  [
    'x.md: SchemaError: Expected boolean, got "hunter2"\n  at ["subtask"]',
    /Expected boolean\n {2}at \["subtask"\]$/,
  ],
  [
    'x.md: Failed to parse YAML frontmatter: bad indentation at line 3, column 2:\n  a: hunter2\n  ^',
    /x.md.*line 3, column 2$/,
  ],
  ["Header 'x-api' has invalid value: 'hunter2\nhunter2'", /^Header 'x-api' has invalid value: \*\*\*$/],
])('error %# names the mistake and quotes no configuration', (printed, expected) => {
  expect(diagnostic(printed)).toMatch(expected);
  expect(diagnostic(printed)).not.toMatch(/hunter2|2222/);
  expect(diagnostic(diagnostic(printed))).toBe(diagnostic(printed));
});

test('a quoted file of any size stays out, however the output is chunked', () => {
  const printed = `/a/opencode.json:${syntaxError('"x": "hunter2",\n'.repeat(10_000))}\nGoodbye`;
  const isLeftOut = fc.property(fc.integer({ min: 1, max: 70_000 }), (size) => {
    const output = new ErrorOutput();
    for (let at = 0; at < printed.length; at += size) output.write(printed.slice(at, at + size));
    expect(output.end()).toBe('/a/opencode.json:\nCommaExpected at line 2, column 53\nGoodbye');
  });
  fc.assert(isLeftOut, { seed: 11, numRuns: 10 });
});
