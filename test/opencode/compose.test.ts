import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { nextChoice } from '../../src/model/catalog.ts';
import { script } from '../rig/script.ts';
import { createOpenCodeFixture, GENERATIONS } from './fixture.ts';

const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==',
  'base64',
);
const file = (name, mime, content) => ({ name, mime, bytes: Buffer.from(content) });

describe.each(GENERATIONS)('composing on OpenCode %i', (generation) => {
  let fixture;
  let window;
  let folder;

  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation, {
      agent: {
        quiet: { mode: 'primary', hidden: true },
        helper: { mode: 'subagent' },
        own: { mode: 'primary', hidden: true, model: 'local/other', variant: 'high' },
      },
      command: {
        greet: { template: 'Greet $ARGUMENTS' },
        orphan: { template: 'Go', agent: 'nobody' },
        loud: { template: 'Saw !`echo shell`' },
      },
    });
    window = fixture.window();
    folder = fixture.sandbox.folder('project');
  });
  afterAll(() => fixture.end());

  async function turn(session, text, extras) {
    await window.source.send(window.row(session), text, extras);
    return window.ending(session);
  }

  it('lists models, agents and commands, and no key', async () => {
    const catalog = await window.source.catalog(folder);
    expect(catalog.models.map(({ id }) => id).sort()).toEqual(['local/other', 'local/scripted']);
    expect(catalog.agents.flatMap(({ name, isListed }) => (isListed ? name : []))).toEqual(['build', 'plan']);
    expect(catalog.commands.find(({ name }) => name === 'loud').caveat).toMatch(/shell/);
    expect(JSON.stringify(catalog)).not.toMatch(/sk-scripted-secret|:null/);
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
    expect(fixture.model.requests.at(-1)).toMatchObject({ prompt: 'Again', model: 'other', effort: 'high' });
    expect(window.row(session).choice).toEqual(choice);
  });

  it("does not loosen an agent's own rules when the session switches to it", async () => {
    const session = await window.start(folder, []);
    await window.ending(session);
    await turn(session, script(fixture.call.write('planned.txt')), { agent: 'plan' });
    expect(window.calls(session)).toMatchObject([{ status: 'failed' }]);
    expect(existsSync(join(folder, 'planned.txt'))).toBe(false);
  });

  it('runs a command only when asked to, never for text that looks like one', async () => {
    const session = await window.start(folder, []);
    await window.ending(session);
    await turn(session, '/greet Ada');
    await turn(session, 'Ada', { command: 'greet' });
    expect(fixture.model.requests.slice(-2).map(({ prompt }) => prompt)).toEqual(['/greet Ada', 'Greet Ada']);
  });

  it('refuses a message that OpenCode does not record, with the cause, and takes the next', async () => {
    const session = await window.start(folder, []);
    await window.ending(session);
    await expect(turn(session, 'Ada', { command: 'gone' })).rejects.toThrow(/Command not found.*gone/);
    await expect(turn(session, 'Ada', { command: 'orphan' })).rejects.toThrow(/Agent not found.*nobody/);
    const broken = { model: 'local/other', files: [file('cut.png', 'image/png', PIXEL.subarray(0, 12))] };
    await expect(turn(session, 'Look', broken)).rejects.toThrow('could not be decoded');
    expect(await turn(session, 'Ada', { command: 'greet' })).toBe('done');
    expect(window.turns(session)).toHaveLength(2);
  });

  it('gets every attached text to the model under its path, and refuses what the model cannot take', async () => {
    const session = await window.start(folder, []);
    await window.ending(session);
    const texts = {
      'a/index.ts': 'café 你好',
      'b/index.ts': 'BMI table',
      'c.md': 'GIF89a',
      'd.md': '%PDF-1 is',
    };
    const files = Object.entries(texts).map(([name, text]) => file(name, 'text/plain', text));
    expect(await turn(session, 'Read', { files })).toBe('done');
    expect(fixture.model.requests.at(-1).prompt).toMatch(
      new RegExp(Object.entries(texts).flat().join('.*'), 's'),
    );

    const pdf = { files: [file('paper.pdf', 'application/pdf', '%PDF-1.4\n')] };
    await expect(turn(session, 'Read', pdf)).rejects.toThrow(/^Scripted does not take PDFs.*paper.pdf/);
    const image = { files: [file('pixel.png', 'image/png', PIXEL)] };
    // 2.x takes a model that names no kinds of input for one that sees images.
    if (generation === 1) await expect(turn(session, 'Look', image)).rejects.toThrow(/images.*pixel.png/);
    await turn(session, 'Look', { ...image, model: 'local/other' });
    expect(fixture.model.requests.at(-1).images).toBe(1);
  });

  it('knows ahead which model answers when an agent has its own', async () => {
    const { agents } = await window.source.catalog(folder);
    const session = await window.start(folder, [], { model: 'local/scripted' });
    await window.ending(session);
    const picks = [
      { agent: 'own' },
      { agent: 'build' },
      { agent: 'own', model: 'local/scripted' },
      { agent: 'own' },
    ];
    for (const picked of picks) {
      const { model, variant } = nextChoice(window.row(session).choice, picked, agents);
      await turn(session, 'Who answers?', picked);
      const request = fixture.model.requests.at(-1);
      expect([model, variant]).toEqual([`local/${request.model}`, request.effort]);
    }
  });

  it('forks from a turn and keeps the access level', async () => {
    const session = await window.start(folder, [{ text: 'Kept' }], { access: 'read' });
    await window.ending(session);
    await turn(session, 'Left out');
    const forked = await window.source.fork(window.row(session), window.turns(session)[0].id);
    await window.source.loadTurns(forked, 'newest');
    expect(window.turns(forked)).toMatchObject([{ parts: [{ text: 'Kept' }] }]);
    await turn(forked, script(fixture.call.write('forked.txt')));
    expect(fixture.model.requests.at(-1).tools).not.toContain('write');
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
