import { describe, expect, it } from 'vitest';
import { kill } from '../rig/processes.ts';
import { script } from '../rig/script.ts';
import { useEngine } from './engine-fixture.ts';
import { GENERATIONS } from './fixture.ts';

describe.each(GENERATIONS)('tasks on the server of OpenCode %i', (generation) => {
  const fixture = useEngine(generation);
  const hanging = (title) => ({ prompt: title + script({ hang: true }) });

  it('stops a task when its caller cancels, and at its time limit', async () => {
    const window = await fixture.open(fixture.sandbox.folder('stopped'));
    const sessionId = await window.submit('Cancel me', hanging('Cancel me'));
    await expect.poll(() => fixture.requestsFor('Cancel me')).toHaveLength(1);
    await window.call('session.stop', { sessionId });
    expect(await window.result(sessionId)).toMatchObject({ outcome: 'stopped' });
    await window.configure({ timeoutMinutes: 0.01 });
    expect(await window.perform('Too slow', hanging('Too slow'))).toMatchObject({
      outcome: 'stopped',
      reason: 'It reached its limit of 0.01 minutes.',
    });
    expect(window.inState('stopped')).toEqual(['Cancel me', 'Too slow']);
  });

  it.runIf(generation === 2)(
    'keeps its place and its file for a task that a new service resumes',
    async () => {
      const folder = fixture.sandbox.folder('resumed', { 'a.txt': '' });
      const window = await fixture.open(folder);
      const files = [`${folder}/a.txt`];
      const prompt = `Resumed${script({ text: 'Went on', holdUntil: 'resumed' })}`;
      const ids = [await window.submit('Resumed', { prompt, files }), await window.submit('Next', { files })];
      await expect.poll(() => fixture.requestsFor('Resumed')).toHaveLength(1);
      const before = fixture.model.requests.length;
      fixture.model.answerNext({ text: 'Went on', holdUntil: 'resumed' });
      kill(fixture.servers());
      await expect.poll(() => fixture.model.requests.length).toBe(before + 1);
      await expect.poll(() => ids.map((id) => window.store.session(id).state)).toEqual(['working', 'queued']);
      fixture.model.release('resumed');
      expect(await Promise.all(ids.map(window.result))).toMatchObject([
        { outcome: 'done' },
        { outcome: 'done' },
      ]);
    },
  );

  it.runIf(generation === 2)(
    'holds a task to its time limit while only its background command runs',
    async () => {
      const folder = fixture.sandbox.folder('lingering');
      const window = await fixture.open(folder, { timeoutMinutes: 0.03 });
      await window.call('folder.prepare', { folder });
      const prompt = script(fixture.call.shell('sleep 605', { background: true }), { text: 'Started' });
      const result = await window.perform('Lingers', { prompt, access: 'opencode' });
      expect(result).toMatchObject({ outcome: 'stopped', reason: expect.stringMatching(/limit/) });
      await expect.poll(() => fixture.processes(/sleep 605/)).toEqual([]);
    },
  );
});
