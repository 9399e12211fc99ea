import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { kill } from '../rig/processes.ts';
import { script } from '../rig/script.ts';
import { COLOUR, createOpenCodeFixture, GENERATIONS } from './fixture.ts';

describe.each(GENERATIONS)('staying alive on OpenCode %i.x', (generation) => {
  let fixture;
  let window;
  let folder;

  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation);
    folder = fixture.sandbox.folder('project');
  });
  afterAll(() => fixture.end());

  async function reload() {
    await fixture.closeWindows();
    window = fixture.window();
    window.source.watch([folder]);
  }

  test('watching starts nothing, and attaches when two other windows start one server at once', async () => {
    await reload();
    expect(await window.source.diagnose()).toContain('Connected to: nothing');
    expect(fixture.processes()).toEqual([]);

    // Eight at once on a fresh database.
    const rivals = [fixture.window(), fixture.window()];
    const tasks = await Promise.all(
      Array.from({ length: 8 }, (_, n) => rivals[n % 2].start(folder, [{ text: 'Hi' }])),
    );
    expect(await Promise.all(tasks.map(window.ending))).toEqual(Array(8).fill('done'));
    await expect.poll(fixture.servers).toHaveLength(1);
  });

  test('a reload shows waiting requests again, and lets a stream go on', async () => {
    const asking = await window.start(folder, [fixture.call.shell('cd . && echo kept')]);
    const wondering = await window.start(folder, [fixture.call.question(COLOUR)]);
    const streaming = await window.start(folder, [{ text: 'Before the reload', holdUntil: 'reload' }]);
    const requests = [await window.request(asking), await window.request(wondering)];
    await expect.poll(() => window.text(streaming)).toBe('Before the reload');
    const servers = fixture.servers();

    await reload();
    expect([await window.request(asking), await window.request(wondering)]).toEqual(requests);
    await expect.poll(() => window.row(streaming)).toMatchObject({ state: 'working', taskId: 'task:test' });
    fixture.model.release('reload');
    await window.source.reply(requests[0], { kind: 'allow' });
    await window.source.reply(requests[1], { kind: 'answer', answers: [['Red']] });
    expect(await Promise.all([asking, wondering, streaming].map(window.ending))).toEqual([
      'done',
      'done',
      'done',
    ]);
    expect(window.text(streaming)).toBe('Before the reload');
    expect(fixture.servers()).toEqual(servers);
  });

  test('a killed server interrupts its turns and comes back, and no denied or stopped turn resumes', async () => {
    const denied = await window.start(folder, [{ text: 'denied', ...fixture.call.shell('echo no') }]);
    await window.source.reply(await window.request(denied), { kind: 'deny' });
    const rejected = await window.start(folder, [fixture.call.question(COLOUR)]);
    await window.source.reply(await window.request(rejected), { kind: 'deny' });
    const stopped = await window.start(folder, [{ text: 'stopped', hang: true }]);
    await window.source.stop(stopped);
    const ended = [denied, rejected, stopped];
    await Promise.all(ended.map(window.ending));

    const asking = await window.start(folder, [fixture.call.shell('echo lost')]);
    const streaming = await window.start(folder, [{ text: 'Partial', hang: true }]);
    const lost = await window.request(asking);
    await expect.poll(() => window.text(streaming)).toBe('Partial');
    const [server] = fixture.servers();
    const calledBefore = fixture.model.requests.length;
    const killedAt = Date.now();
    kill([server]);

    await expect.poll(() => window.states(streaming)).toContain('interrupted');
    const interruption = window.changesOf(streaming)[2];
    expect(interruption).toMatchObject({ state: 'interrupted', text: 'Partial' });
    expect(interruption.at - killedAt).toBeLessThan(5000);
    expect(window.states(asking)[2]).toBe('interrupted');
    expect(window.store.request(lost.id)).toBeUndefined();

    await expect.poll(() => fixture.servers().filter(({ pid }) => pid !== server.pid)).toHaveLength(1);
    if (generation === 2) {
      // The service takes up the turns that a crash cut off.
      await Promise.all(
        [asking, streaming].map((session) =>
          expect.poll(() => window.states(session).slice(3)).toEqual(['working', 'done']),
        ),
      );
    } else {
      expect(window.row(streaming)).toMatchObject({
        state: 'interrupted',
        can: expect.arrayContaining(['send']),
      });
    }
    await window.source.send(streaming, script(fixture.call.shell('echo still asks')));
    expect(await window.answerAll(streaming, { kind: 'allow' })).toHaveLength(1);
    expect(window.row(streaming).state).toBe('done');

    expect(ended.map(window.states)).toEqual(Array(3).fill(['idle', 'working', 'stopped']));
    expect(fixture.model.requests.length - calledBefore).toBe(generation === 2 ? 4 : 2);
    await reload();
    const outcomes = () => [...ended, asking].map((session) => window.row(session)?.state);
    await expect
      .poll(outcomes)
      .toEqual(['stopped', 'stopped', 'stopped', generation === 2 ? 'done' : 'interrupted']);
  });
});
