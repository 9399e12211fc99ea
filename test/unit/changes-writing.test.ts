import { execFileSync } from 'node:child_process';
import { chmodSync, linkSync, lstatSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { writeFiles } from '../../src/changes/write-files.ts';
import { SourceStore } from '../../src/model/source-store.ts';
import { PROJECT_ROOT } from '../rig/sandbox.ts';
import { bytesAt, putBytes, useFixture, watchChanges, write } from './changes-fixture.ts';

const LONG = 'a line of the old text\n'.repeat(2000);

/** Runs a function of a module where no file can grow past a few kilobytes. Resolves to its error. */
function withFullDisk(module, name, ...args) {
  const code = `const { ${name} } = await import('${pathToFileURL(join(PROJECT_ROOT, module))}');
    await ${name}(...JSON.parse(process.argv[1])).catch((error) => console.log(error.message));`;
  const node = [process.execPath, '--no-warnings', '--input-type=module', '-e', code, JSON.stringify(args)];
  return execFileSync('sh', ['-c', 'ulimit -f 16; exec "$@"', 'sh', ...node], { encoding: 'utf8' });
}

describe.skipIf(process.platform === 'win32')('a write', () => {
  it.each([
    ['a plain file', () => {}],
    ['a file with a hard link', (at) => linkSync(at('b'), at('link'))],
  ])('that fills the disk leaves %s whole, and those before it as they were', (_, prepare) => {
    const { at, session } = useFixture({ a: 'new\n', b: 'short\n' });
    prepare(at);
    const names = readdirSync(session.folder);
    const writes = [
      { path: at('a'), before: 'new\n', after: 'old\n' },
      { path: at('b'), before: 'short\n', after: LONG },
    ];
    expect(withFullDisk('src/changes/write-files.ts', 'writeFiles', writes)).toMatch(
      /No file was changed, since b/,
    );
    expect([bytesAt(at('a')), bytesAt(at('b')), readdirSync(session.folder)]).toEqual([
      'new\n',
      'short\n',
      names,
    ]);
  });

  it('that fills the disk leaves one of Patchbay’s own files whole', () => {
    const { at } = useFixture({ record: 'old' });
    expect(withFullDisk('src/platform/json.ts', 'writePrivate', at('record'), LONG)).toContain('EFBIG');
    expect(bytesAt(at('record'))).toBe('old');
  });

  it('keeps the mode, and both kinds of link', async () => {
    const { at } = useFixture({ plain: 'new\n', hard: 'new\n', target: 'new\n' });
    chmodSync(at('plain'), 0o2775);
    linkSync(at('hard'), at('twin'));
    symlinkSync('target', at('soft'));
    await writeFiles(
      ['plain', 'hard', 'soft'].map((name) => ({ path: at(name), before: 'new\n', after: 'o\n' })),
    );
    expect(['plain', 'twin', 'target'].map(at).map(bytesAt)).toEqual(['o\n', 'o\n', 'o\n']);
    expect([statSync(at('plain')).mode & 0o7777, lstatSync(at('soft')).isSymbolicLink()]).toEqual([
      0o2775,
      true,
    ]);
  });
});

it('puts back what it wrote if a later file has changed since the plan', async () => {
  const { at } = useFixture({ a: 'new\n', b: 'typed just now\n' });
  chmodSync(at('a'), 0o750);
  const { mode } = statSync(at('a'));
  const steps = ['a', 'b'].map((name) => ({ path: at(name), before: 'new\n', after: null }));
  await expect(writeFiles(steps)).rejects.toThrow(/No file was changed, since b .* changed just now/);
  expect([bytesAt(at('a')), statSync(at('a')).mode, bytesAt(at('b'))]).toEqual([
    'new\n',
    mode,
    'typed just now\n',
  ]);
});

it('says at once that its copies cannot be stored, undoes from memory, and stores them when it can', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const { turn, undo, redo, files, session, at, storage, toldUser } = useFixture({ a: 'old\n' });
  putBytes(storage, 'a file where the folder should be');
  await turn((call) => write(call, 'a', 'new\n'));
  expect(toldUser).toEqual([expect.stringContaining('cannot store its copies')]);
  expect(await files(session)).toMatchObject([{ state: 'applied' }]);
  await undo(session);
  expect(bytesAt(at('a'))).toBe('old\n');
  await redo(session);

  rmSync(storage);
  await vi.advanceTimersToNextTimerAsync();
  expect([vi.getTimerCount(), toldUser.length]).toEqual([0, 1]);
  await watchChanges({ store: new SourceStore(), storage }).undo(session);
  expect(bytesAt(at('a'))).toBe('old\n');
});
