import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { kill } from '../rig/processes.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';
import { useEngine } from './engine-fixture.ts';
import { GENERATIONS } from './fixture.ts';

const CONFIG = {
  permission: { edit: { 'locked.txt': 'deny' } },
  agent: {
    secret: { mode: 'primary', hidden: true, description: 'Hidden' },
    general: { permission: { bash: 'ask' } },
  },
};

describe.each(GENERATIONS)('one-shot runs of OpenCode %i', { timeout: 180_000 }, (generation) => {
  const fixture = useEngine(generation, CONFIG);
  const runs = () => fixture.processes(/opencode\.exe (run|serve --stdio)|sleep 600/);

  it('sends the prompt whole, holds each level, and tells every outcome truly', async () => {
    const { sandbox, call } = fixture;
    const [elsewhere, folder] = [sandbox.folder('launched here'), fixture.repository('work 项目')];
    sandbox.env.PWD = elsewhere;
    symlinkSync(elsewhere, join(folder, 'out'));
    const profiles = ['secret', 'secrte', 'explore'].map((agent) => ({ name: agent, agent }));
    const window = await fixture.open(folder, { runner: 'cli', concurrency: 5, profiles });
    const { perform, rows, store } = window;
    const run = (title, steps, more) => perform(title, { prompt: title + script(...steps), ...more });

    const edits = [
      { ...call.write('made.txt'), text: 'One' },
      call.write('locked.txt'),
      call.shell('cd . > unasked'),
      { text: 'Two' },
    ];
    const prompt = `--Big "a" 'b' %PATH% & $HOME\r\n你好\n${script(...edits)}${'many words\n'.repeat(20_000)}`;
    const [big, refused, linked, nested, failed] = await Promise.all([
      run('Big', [], { prompt, profile: 'secret', model: 'local/scripted' }),
      run('Shell', [call.shell('touch ran')]),
      run('Linked', [call.write('out/escaped')]),
      run('Nested', [call.subagent(script(call.shell('touch nested')))], { access: 'opencode' }),
      run('Reader', [call.write('read.txt'), { status: 401, text: 'Bad key sk-scripted-secret' }], {
        access: 'read',
      }),
    ]);
    expect(big).toEqual({ outcome: 'done', answer: 'One\n\nTwo' });
    expect(fixture.requestsFor('--Big')[0].prompt === prompt).toBe(true);
    expect(refused).toMatchObject({
      outcome: 'incomplete',
      reason: expect.stringMatching(/(bash|shell) \(touch ran\)/),
    });
    expect(linked).toMatchObject({ outcome: 'incomplete', reason: expect.stringContaining('out/escaped') });
    expect(nested).toMatchObject({ outcome: 'incomplete', reason: expect.stringContaining('touch nested') });
    expect(failed).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('Bad key ***') });
    expect([readdirSync(folder).sort(), readdirSync(elsewhere)]).toEqual([['.git', 'made.txt', 'out'], []]);
    expect(fixture.processes(/opencode\.exe/)).toEqual([]);

    const refuses = (choice, message) => expect(run('Typo', [], choice)).rejects.toThrow(message);
    await Promise.all([
      refuses({ profile: 'secrte' }, 'no agent named “secrte”'),
      refuses({ model: 'local/none' }, 'no model named “local/none”'),
      generation === 1 && refuses({ profile: 'explore' }, 'is a subagent'),
    ]);
    expect([fixture.requestsFor('Typo'), rows('Typo')]).toEqual([[], []]);

    // Continued on a server, it keeps its level, and its neighbours keep their one true row.
    const sessionId = rows('Big')[0].id;
    await window.call('session.send', { sessionId, text: script(call.shell('touch later')) });
    await expect.poll(() => store.requests).toHaveLength(1);
    expect(rows('Big').map(({ id }) => id)).toEqual([sessionId]);
    expect(rows('Shell').map(({ state }) => state)).toEqual(['incomplete']);
    await window.call('session.stop', { sessionId });

    expect((await window.call('changes.undo', { sessionId })).caveats).toEqual([]);
    expect(readdirSync(folder)).toEqual(['.git', 'out']);
  });

  it.runIf(generation === 1)('names a mistake in the configuration, and quotes none of it', async () => {
    const folder = fixture.sandbox.folder('mistaken', { 'opencode.json': '{"username": "hunter2" "x": 1}' });
    const { perform } = await fixture.open(folder, { runner: 'cli' });
    const result = await perform('Mistaken').catch((error) => ({ reason: error.message }));
    expect(result.reason).toMatch(/mistaken.opencode\.json.*line 1, column 24/s);
    expect(result.reason).not.toContain('hunter2');
  });

  it('leaves nothing running and reruns nothing once its engine is killed', async () => {
    const folder = fixture.sandbox.folder('killed');
    const prompt = `Orphan${script(fixture.call.shell('touch began; sleep 600'))}`;
    const window = await fixture.open(folder, { runner: 'cli' }, { inProcess: undefined });
    const id = await window.submit('Orphan', { prompt, access: 'opencode' });
    await expect.poll(() => existsSync(join(folder, 'began')), { timeout: 60_000 }).toBe(true);
    kill(fixture.processes(/engine\.cjs/));
    await expect.poll(() => fixture.processes(/opencode\.exe run/)).toEqual([]);

    await window.call('sources.whenCurrent', {});
    expect(await window.result(id)).toMatchObject({ outcome: 'interrupted' });
    expect([runs(), fixture.requestsFor('Orphan').length]).toEqual([[], 1]);
    if (generation === 1) return;

    // A service that starts takes up every turn that was left open.
    const before = fixture.model.requests.length;
    kill(fixture.servers());
    await expect.poll(fixture.servers).toEqual([]);
    await window.configure({ runner: 'server' });
    await window.perform('Afterwards');
    expect(fixture.model.requests).toHaveLength(before + 1);
  });

  it.runIf(generation === 2)('is not taken up by a service that starts meanwhile', async () => {
    kill(fixture.servers());
    await expect.poll(fixture.servers).toEqual([]);
    const window = await fixture.open(fixture.sandbox.folder('beside'), { runner: 'cli' });
    const id = await window.submit('Private', {
      prompt: `Private${script({ text: 'Mine', holdUntil: 'service' })}`,
    });
    await expect.poll(() => fixture.requestsFor('Private')).toHaveLength(1);
    await window.configure({ runner: 'server' });
    await window.perform('Starts the service');
    fixture.model.release('service');
    expect(await window.result(id)).toEqual({ outcome: 'done', answer: 'Mine' });
    expect(fixture.requestsFor('Private')).toHaveLength(1);
  });
});

describe('a one-shot run that misbehaves', () => {
  const fixture = useEngine(2);
  const line = (type, part = {}) => JSON.stringify({ type, part });
  const upTo = (reason) =>
    [line('step_start'), line('text', { text: 'Hi' }), line('step_finish', { reason })].join('\n');

  it('is never done unless it finished, is ended if it stays, and stands in for a server that cannot start', async () => {
    // The real program, but with no service, and with a `run` that does what its whole input says.
    const path = fixture.sandbox.program(
      'stub/opencode',
      `case "$1 $2" in run*) eval "$(cat)";; *--service) echo No room >&2; exit 1;; *) exec '${OPENCODE[2]}' "$@";; esac`,
    );
    const folder = fixture.sandbox.folder('stubbed');
    const window = await fixture.open(folder, {
      server: { opencodePath: path },
      runner: 'auto',
      concurrency: 6,
    });
    const run = (title, prompt, more) => window.perform(title, { prompt, ...more });
    const sessionId = 'task:stopped';
    const { transcript } = window.acquireTranscript(sessionId);
    const results = Promise.all([
      run('Stays', `echo '${upTo('stop')}'; exec sleep 600`),
      run('Stopped', `echo '${upTo('tool-calls')}'; exec sleep 600`, { id: sessionId }),
      run('Cut', `echo '${upTo('tool-calls')}'`),
      run('Cut mid-line', `printf %s '${upTo('stop').slice(0, -3)}'`),
      run(
        'Loses a race',
        `if mkdir raced; then echo exited before reporting readiness >&2; exit 1; fi; echo '${upTo('stop')}'`,
      ),
      run('Crashes', `echo '${upTo('stop')}'; echo 'Boom token=abcdefghij' >&2; exit 3`),
    ]);
    await expect.poll(() => transcript.turns[0]?.parts).toHaveLength(2);
    await window.call('session.stop', { sessionId });
    const cut = {
      outcome: 'incomplete',
      reason: 'OpenCode’s output ended before the run did.',
      answer: 'Hi',
    };
    expect(await results).toEqual([
      { outcome: 'done', answer: 'Hi' },
      { outcome: 'stopped', answer: 'Hi' },
      cut,
      cut,
      { outcome: 'done', answer: 'Hi' },
      { outcome: 'failed', reason: expect.stringContaining('exit code 3. Boom token=***'), answer: 'Hi' },
    ]);
    expect(window.reports[0]).toContain('No room');
    expect(fixture.processes()).toEqual([]);
    await window.configure({ runner: 'server' });
    await expect(window.perform('Strict')).rejects.toThrow('did not start');
  });
});
