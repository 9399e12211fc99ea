import { globSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { readSavedState } from '../../src/client/saved-state.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { withRun } from '../../src/model/task.ts';
import { writeAtomic } from '../../src/platform/atomic-write.ts';
import { buildTask } from '../../src/tasks/build-task.ts';
import { HISTORY, TaskStore } from '../../src/tasks/task-store.ts';
import { useMachine } from './fixture.ts';

vi.mock('../../src/platform/atomic-write.ts', { spy: true });
vi.mock('node:fs/promises', { spy: true });

const failure = (code) => Object.assign(new Error(code), { code });

function fillDisk() {
  writeAtomic.mockRejectedValue(failure('ENOSPC'));
  onTestFinished(() => writeAtomic.mockReset());
  return () => writeAtomic.mockReset();
}

const recordsIn = (home) => globSync(join(home, 'tasks/*/*.json*')).sort();

it('on a full disk refuses new tasks for good, keeps the queued ones, and runs none that was stopped', async () => {
  const { window: open, server, agent, replace } = useMachine();
  const window = await open({ user: { concurrency: 1 } });
  for (const title of ['running', 'stopped', 'queued']) await window.submit(title);
  const free = fillDisk();
  await expect(window.submit('refused')).rejects.toThrow('ENOSPC');
  await window.call('session.stop', { sessionId: window.row('stopped').id });
  (await agent('running')).finish();
  await expect.poll(() => window.row('queued').detail).toContain('could not be written');
  await replace();
  free();

  await window.call('sources.whenCurrent', {});
  (await agent('queued')).finish();
  await expect.poll(() => window.inState('done')).toEqual(['queued', 'running']);
  expect([server.prompts, window.inState('stopped'), window.row('refused')]).toEqual([
    ['running', 'queued'],
    ['stopped'],
    undefined,
  ]);
  await expect.poll(() => server.sessions.size).toBe(2);
});

it('keeps records private, sets a damaged one aside, and leaves alone a newer one and one that is busy', async () => {
  const { window: open, home, replace, client } = useMachine();
  const window = await open({ user: { concurrency: 1 } });
  for (const id of ['task:a-cut', 'task:b-newer', 'task:c-whole']) await window.submit(id, { id });
  await replace();
  const [cut, newer, whole] = recordsIn(home);
  expect(statSync(whole).mode & 0o777).toBe(0o600);
  writeFileSync(cut, readFileSync(cut, 'utf8').slice(0, 40));
  writeFileSync(newer, '{"version":3}');
  const faults = ['EMFILE', 'EBUSY'];
  readFile.mockImplementation(async (file, encoding) => {
    if (file === whole && faults.length > 0) throw failure(faults.pop());
    return readFileSync(file, encoding);
  });
  onTestFinished(() => readFile.mockReset());

  await window.call('sources.whenCurrent', {});
  const cli = client();
  await cli.connect();
  expect(cli.store.sessions.flatMap(({ id, source }) => (source === 'task' ? id : []))).toEqual([
    'task:c-whole',
  ]);
  expect([window.reports, faults]).toEqual([[expect.stringContaining('.damaged')], []]);
  expect(recordsIn(home)).toEqual([`${cut}.damaged`, newer, whole]);
});

it('keeps only the newest ended tasks', async () => {
  const { sandbox, folder } = useMachine();
  const home = sandbox.folder('own');
  const tasks = new TaskStore(home, expect.unreachable);
  const settings = { user: DEFAULT_SETTINGS, folder: { ceiling: 'edit', profiles: [] } };
  for (let index = 0; index < HISTORY + 2; index++) {
    const task = buildTask(
      { id: `task:${index}`, folder, title: 't', prompt: 'p', files: [], caller: 'user' },
      settings,
    );
    void tasks.put(withRun(task, { state: 'done' }));
  }
  await tasks.close(false);
  expect([tasks.get('task:1'), tasks.get('task:2')?.id, recordsIn(home).length]).toEqual([
    undefined,
    'task:2',
    HISTORY,
  ]);
});

it('shows a window its tasks with no engine, and follows a renamed folder with history and undo', async () => {
  const { window: open, home, folder, close, read, editAndFinish } = useMachine();
  const window = await open();
  const sessionId = await window.submit('a');
  await editAndFinish('a');
  await window.result(sessionId);
  await close();
  expect(await readSavedState(home, [folder])).toMatchObject({
    snapshot: {
      sessions: [{ id: sessionId, state: 'done' }],
      summaries: [[sessionId, { files: [{ added: 1 }] }]],
    },
    needsEngine: false,
  });

  const renamed = `${folder} 新`;
  renameSync(folder, renamed);
  expect((await readSavedState(home, [renamed])).needsEngine).toBe(true);
  const later = await open({ folders: [renamed] });
  expect([later.row('a').folder, later.reports]).toEqual([
    renamed,
    [expect.stringContaining(`is now ${renamed}`)],
  ]);
  await later.call('changes.undo', { sessionId });
  expect([read('a.txt', renamed), recordsIn(home).length]).toEqual(['one\ntwo\n', 1]);
});
