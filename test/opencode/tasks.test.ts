import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { isActive } from '../../src/model/session.ts';
import { script } from '../rig/script.ts';
import { order } from '../unit/tasks-fixtures.ts';
import { GENERATIONS } from './fixture.ts';
import { useTaskWorld } from './tasks-world.ts';

/** PATCHBAY_TASKS=200 is the long form. */
const TASKS = Number(process.env.PATCHBAY_TASKS ?? 10);
const KILLS = Math.ceil(TASKS / 40);

describe.each(GENERATIONS)('tasks on the server of OpenCode %i', (generation) => {
  const fixture = useTaskWorld(generation);
  const firstRequests = (title) => fixture.requestsFor(title).filter(({ results }) => results.length === 0);

  it('ends each task once and truly, though its window is killed', {
    timeout: 90_000 + TASKS * 3000,
  }, async () => {
    const folder = fixture.sandbox.folder('many');
    const orders = Array.from({ length: TASKS }, (_, index) => {
      const title = `Job ${index}.`;
      const steps = [{ ...fixture.call.write(`${index}.txt`, title), text: 'Writing' }, { text: title }];
      const willFail = index % 5 === 4;
      return order(title, { folder, prompt: title + script(...(willFail ? [{ status: 401 }] : steps)) });
    });
    for (let round = 1; round <= KILLS; round++) {
      const kill = await fixture.openApart(folder, round === 1 ? orders : []);
      const partWay = (TASKS * round) / (KILLS + 1);
      await expect
        .poll(() => firstRequests('Job').length, { timeout: 120_000, interval: 5 })
        .toBeGreaterThan(partWay - 1);
      await kill();
    }

    const { tasks, opencode, endings, task, rows } = fixture.open();
    opencode.watch([folder]);
    await tasks.queue.restore(folder);
    const unended = () => orders.filter(({ title }) => isActive(task(title).state));
    expect(unended()).not.toEqual([]);
    await expect.poll(unended, { timeout: 120_000 }).toEqual([]);

    expect(new Set(endings.map(({ id }) => id)).size).toBe(endings.length);
    const tally = { done: 0, failed: 0, interrupted: 0 };
    for (const [index, { title }] of orders.entries()) {
      const { state, answer } = task(title);
      const file = join(folder, `${index}.txt`);
      const written = existsSync(file) && readFileSync(file, 'utf8');
      const truth = !firstRequests(title)[0] ? 'interrupted' : written ? 'done' : 'failed';
      expect(firstRequests(title).length, title).toBeLessThan(2);
      expect(state, title).toBe(truth);
      if (state === 'done') expect([answer, written]).toEqual([`Writing\n\n${title}`, title]);
      if (state === 'failed') expect(index % 5).toBe(4);
      await expect.poll(() => rows(title).map((row) => row.state), { message: title }).toEqual([state]);
      tally[state]++;
    }
    // Only a task that was between its start and its prompt at a kill is not run.
    expect(tally.interrupted).toBeLessThanOrEqual(3 * KILLS);
    if (process.env.PATCHBAY_TASKS) console.log(`OpenCode ${generation}, ${KILLS} kills:`, tally);
  });

  it('stops a task when its caller cancels, and at its time limit', async () => {
    const folder = fixture.sandbox.folder('many');
    const { perform, rows } = fixture.open();
    const hanging = (title, more) =>
      order(title, { folder, prompt: title + script({ hang: true }), ...more });
    const caller = new AbortController();
    const cancelled = perform(hanging('Cancel me'), caller.signal);
    await expect.poll(() => fixture.requestsFor('Cancel me')).toHaveLength(1);
    caller.abort();
    expect(await cancelled).toMatchObject({ outcome: 'stopped' });
    expect(await perform(hanging('Too slow', { timeoutMinutes: 0.01 }))).toMatchObject({
      outcome: 'stopped',
      reason: 'It reached its limit of 0.01 minutes.',
    });
    expect([...rows('Cancel me'), ...rows('Too slow')].map(({ state }) => state)).toEqual([
      'stopped',
      'stopped',
    ]);
  });

  it.runIf(generation === 2)(
    'holds a task to its time limit while only its background command runs',
    async () => {
      const folder = fixture.sandbox.folder('lingering');
      const { perform, opencode } = fixture.open();
      await opencode.prepare(folder);
      const prompt = script(fixture.call.shell('sleep 605', { background: true }), { text: 'Started' });
      const result = await perform(
        order('Lingers', { folder, prompt, access: 'opencode', timeoutMinutes: 0.03 }),
      );
      expect(result).toMatchObject({ outcome: 'stopped', reason: expect.stringMatching(/limit/) });
      await expect.poll(() => fixture.processes(/sleep 605/)).toEqual([]);
    },
  );
});
