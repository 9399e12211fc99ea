import { expect, it, onTestFinished } from 'vitest';
import { advanceCall, beginCall, subjectOf } from '../../src/sources/tool-call.ts';
import { createSandbox } from '../rig/sandbox.ts';

const overwrite = beginCall('call', 'write', { filePath: 'a.txt', content: 'one\nnew\n' });

function folderWith(files) {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  return sandbox.folder('project', files);
}

it('shows an edit within a line as that piece, with no word of the file’s end', () => {
  const { patch } = beginCall('call', 'edit', { filePath: 'a.js', oldString: 'a - b', newString: 'a + b' });
  expect(patch).toBe('@@\n-a - b\n+a + b\n');
});

it.each(['one\nold\n', '\ufeffone\r\nold'])('shows what an overwrite of %j would remove', (before) => {
  expect(subjectOf(overwrite, folderWith({ 'a.txt': before })).patch).toBe('@@\n one\n-old\n+new\n');
});

it('calls a write an addition only where there was no file', () => {
  const finished = (isNewFile) =>
    advanceCall(overwrite, { status: 'done', output: '', resultInfo: { endedAt: 1, isNewFile } }).patch;
  expect([subjectOf(overwrite, folderWith({})).patch, finished(true)]).toEqual(
    Array(2).fill('@@\n+one\n+new\n'),
  );
  for (const patch of [overwrite.patch, finished(false), finished(undefined)])
    expect(patch).toBe('@@ The whole file, in place of any that was there\n one\n new\n');
});

it('shows both sides of an edit that is too large to compare', () => {
  const [oldString, newString] = ['old', 'new'].map((word) =>
    Array.from({ length: 3000 }, (_, line) => `${word} ${line}\n`).join(''),
  );
  const { patch } = beginCall('call', 'edit', { filePath: 'a', oldString, newString });
  expect([patch.match(/^-old/gm).length, patch.match(/^\+new/gm).length]).toEqual([3000, 3000]);
});
