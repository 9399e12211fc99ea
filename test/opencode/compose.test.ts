import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { script } from '../rig/script.ts';
import { createWorld, GENERATIONS } from './world.ts';

describe.each(GENERATIONS)('composing on OpenCode %i', (generation) => {
  let world;
  let window;
  let folder;

  beforeAll(async () => {
    world = await createWorld(generation, {
      agent: { quiet: { mode: 'primary', hidden: true }, helper: { mode: 'subagent' } },
      command: { greet: { template: 'Greet $ARGUMENTS' }, loud: { template: 'Saw !`echo shell`' } },
    });
    window = world.window();
    folder = world.sandbox.folder('project');
  });
  afterAll(() => world.end());

  async function turn(session, text, extras) {
    await window.source.send(window.row(session), text, extras);
    return window.ending(session);
  }

  it('lists models, agents and commands, and no key', async () => {
    const catalog = await window.source.catalog(folder);
    expect(catalog.models.map(({ id }) => id).sort()).toEqual(['local/other', 'local/scripted']);
    expect(catalog.agents.flatMap(({ name, isListed }) => (isListed ? name : []))).toEqual(['build', 'plan']);
    expect(catalog.commands.find(({ name }) => name === 'loud').caveat).toMatch(/shell/);
    expect(JSON.stringify(catalog)).not.toContain('sk-scripted-secret');
  });

  it.each([
    [{ model: 'local/missing' }, 'no model named “local/missing”'],
    [{ model: 'local/other', variant: 'extreme' }, 'no variant “extreme”'],
    [{ agent: 'biuld' }, 'no agent named “biuld”'],
  ])('refuses %j before anything starts', async (choice, cause) => {
    const before = window.store.sessions.length;
    await expect(window.start(folder, [], choice)).rejects.toThrow(cause);
    expect(window.store.sessions).toHaveLength(before);
  });

  it.each(['quiet', 'helper'])('keeps the model and the %s agent for later turns', async (agent) => {
    const choice = { agent, model: 'local/other', variant: 'high' };
    const session = await window.start(folder, [], choice);
    await window.ending(session);
    expect(await turn(session, 'Again')).toBe('done');
    expect(world.model.requests.at(-1)).toMatchObject({ prompt: 'Again', model: 'other', effort: 'high' });
    expect(window.row(session).choice).toEqual(choice);
  });

  it("does not loosen an agent's own rules when the session switches to it", async () => {
    const session = await window.start(folder, []);
    await window.ending(session);
    await turn(session, script(world.call.write('planned.txt')), { agent: 'plan' });
    expect(window.calls(session)).toMatchObject([{ status: 'failed' }]);
    expect(existsSync(join(folder, 'planned.txt'))).toBe(false);
  });

  it('runs a command only when asked to, never for text that looks like one', async () => {
    const session = await window.start(folder, []);
    await window.ending(session);
    await turn(session, '/greet Ada');
    await turn(session, 'Ada', { command: 'greet' });
    expect(world.model.requests.slice(-2).map(({ prompt }) => prompt)).toEqual(['/greet Ada', 'Greet Ada']);
  });

  it('forks from a turn and keeps the access level', async () => {
    const session = await window.start(folder, [{ text: 'Kept' }], { access: 'read' });
    await window.ending(session);
    await turn(session, 'Left out');
    const forked = await window.source.fork(window.row(session), window.turns(session)[0].id);
    await window.source.loadTurns(forked, 'newest');
    expect(window.turns(forked)).toMatchObject([{ parts: [{ text: 'Kept' }] }]);
    await turn(forked, script(world.call.write('forked.txt')));
    expect(world.model.requests.at(-1).tools).not.toContain('write');
    expect(existsSync(join(folder, 'forked.txt'))).toBe(false);
  });

  it('shows a compaction as a turn of its own, with its true outcome', async () => {
    const session = await window.start(folder, []);
    await window.ending(session);
    await window.source.compact(window.row(session));
    // 2.x checks a summary against its template, which the scripted model does not follow.
    const outcome = generation === 1 ? 'done' : 'failed';
    expect(await window.ending(session)).toBe(outcome);
    expect(window.turns(session)).toMatchObject([{ outcome: 'done' }, { prompt: '/compact', outcome }]);
  });
});
