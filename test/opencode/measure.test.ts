import { monitorEventLoopDelay } from 'node:perf_hooks';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createOpenCodeFixture, GENERATIONS } from './fixture.ts';

/** The figures in docs/opencode.md. Too slow for every run. */
describe.runIf(process.env.PATCHBAY_MEASURE).each(GENERATIONS)('measuring OpenCode %i.x', (generation) => {
  let fixture;
  let window;
  let folder;
  const note = (what, ms) => console.log(`${generation}.x ${what}: ${Math.round(ms)} ms`);

  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation);
    window = fixture.window();
    folder = fixture.sandbox.folder('project');
  });
  afterAll(() => fixture.end());

  test('speed: from create to the model', async () => {
    const coldAt = Date.now();
    await window.source.prepare(folder);
    note('cold prepare', Date.now() - coldAt);
    const times = [];
    for (let round = 0; round < 22; round++) {
      const at = Date.now();
      expect(await window.ending(await window.start(folder, [{ text: 'Hi' }]))).toBe('done');
      times.push(fixture.model.requests.at(-1).at - at);
    }
    note('first task', times.shift());
    note('later tasks, median', times.toSorted((a, b) => a - b)[10]);
  });

  test('speed: 2,000 sessions and 20 streams', { timeout: 600_000 }, async () => {
    while (window.store.sessions.length < 2000)
      await window.source.create({ folder, title: 'Many', access: 'read', kind: 'task' });
    const other = fixture.window();
    const at = Date.now();
    await other.source.prepare(folder);
    note('attach and list the first page', Date.now() - at);
    while (other.store.hasOlderSessions(folder)) await other.source.loadOlderSessions(folder);
    expect(other.store.sessions).toHaveLength(2000);
    await other.source.dispose();

    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    const step = { text: 'word ', repeat: 2000, chunk: 20, delay: 5 };
    const sessions = await Promise.all(Array.from({ length: 20 }, () => window.start(folder, [step])));
    await Promise.all(sessions.map(window.ending));
    delay.disable();
    expect(sessions.map((session) => window.text(session).length)).toEqual(Array(20).fill(10_000));
    note('event loop delay, 99th percentile', delay.percentile(99) / 1e6);
    note('event loop delay, longest', delay.max / 1e6);
  });

  test('patience: a turn and a request last beyond five minutes', { timeout: 400_000 }, async () => {
    const asking = await window.start(folder, [fixture.call.shell('echo late')]);
    const slow = await window.start(folder, [fixture.call.shell('sleep 310', { timeout: 400_000 })], {
      access: 'opencode',
    });
    await expect
      .poll(() => window.states(slow), { timeout: 350_000, interval: 1000 })
      .toEqual(['idle', 'working', 'done']);
    expect(await window.answerAll(asking, { kind: 'allow' })).toHaveLength(1);
    expect(window.states(asking)).toEqual(['idle', 'working', 'done']);
    expect(window.host.logged).toEqual([expect.stringContaining('Connected')]);
  });

  test.runIf(generation === 1)('patience: all is gone within a minute of the last window', async () => {
    await window.start(folder, [fixture.call.shell('sleep 606')], { access: 'opencode' });
    await expect.poll(() => fixture.processes(/^sleep 606/)).toHaveLength(1);
    const at = Date.now();
    await fixture.closeWindows();
    await expect.poll(() => fixture.processes(), { timeout: 60_000, interval: 500 }).toEqual([]);
    note('last window to last process', Date.now() - at);
  });
});
