import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { kill } from '../rig/processes.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';
import { watchChanges } from '../unit/changes-fixture.ts';
import { order } from '../unit/tasks-fixtures.ts';
import { GENERATIONS } from './fixture.ts';
import { useTaskWorld } from './tasks-world.ts';

const CONFIG = {
  permission: { edit: { 'locked.txt': 'deny' } },
  agent: {
    secret: { mode: 'primary', hidden: true, description: 'Hidden' },
    general: { permission: { bash: 'ask' } },
  },
};

describe.each(GENERATIONS)('one-shot runs of OpenCode %i', { timeout: 180_000 }, (generation) => {
  const fixture = useTaskWorld(generation, CONFIG);
  const runs = () => fixture.processes(/opencode\.exe (run|serve --stdio)|sleep 600/);

  it('sends the prompt whole, holds each level, and tells every outcome truly', async () => {
    const { sandbox, call } = fixture;
    const [elsewhere, folder] = [sandbox.folder('launched here'), fixture.repository('work 项目')];
    sandbox.env.PWD = elsewhere;
    symlinkSync(elsewhere, join(folder, 'out'));
    const { perform, tasks, opencode, rows, store, host } = fixture.open({ runner: 'cli' });
    const review = watchChanges(host, tasks);
    const run = (title, steps, more) =>
      perform(order(title, { folder, prompt: title + script(...steps), ...more }));

    const edits = [
      { ...call.write('made.txt'), text: 'One' },
      call.write('locked.txt'),
      call.shell('cd . > unasked'),
      { text: 'Two' },
    ];
    const prompt = `--Big "a" 'b' %PATH% & $HOME\r\n你好\n${script(...edits)}${'many words\n'.repeat(20_000)}`;
    const [big, refused, linked, nested, failed] = await Promise.all([
      run('Big', [], { prompt, agent: 'secret', model: 'local/scripted' }),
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

    expect((await review.undo(rows('Big')[0])).caveats).toEqual([]);
    expect(readdirSync(folder)).toEqual(['.git', 'out']);

    const refuses = (choice, message) => expect(run('Typo', [], choice)).rejects.toThrow(message);
    await Promise.all([
      refuses({ agent: 'secrte' }, 'no agent named “secrte”'),
      refuses({ model: 'local/none' }, 'no model named “local/none”'),
      generation === 1 && refuses({ agent: 'explore' }, 'is a subagent'),
    ]);
    expect([fixture.requestsFor('Typo'), rows('Typo')]).toEqual([[], []]);

    // Continued on a server, it keeps its level, and its neighbours keep their one true row.
    await tasks.send(rows('Big')[0], script(call.shell('touch later')));
    await expect.poll(() => store.requests).toHaveLength(1);
    expect(rows('Big').map(({ source }) => source)).toEqual(['opencode']);
    expect(rows('Shell').map(({ state }) => state)).toEqual(['incomplete']);
    await opencode.stop(rows('Big')[0]);
  });

  it.runIf(generation === 1)('names a mistake in the configuration, and quotes none of it', async () => {
    const folder = fixture.sandbox.folder('mistaken', { 'opencode.json': '{"username": "hunter2" "x": 1}' });
    const result = await fixture
      .open({ runner: 'cli' })
      .perform(order('Mistaken', { folder }))
      .catch((error) => ({ reason: error.message }));
    expect(result.reason).toMatch(/mistaken.opencode\.json.*line 1, column 24/s);
    expect(result.reason).not.toContain('hunter2');
  });

  it('leaves nothing running and reruns nothing once its window is killed', async () => {
    const folder = fixture.sandbox.folder('killed');
    const prompt = `Orphan${script(fixture.call.shell('touch began; sleep 600'))}`;
    const orders = [order('Orphan', { folder, prompt, access: 'opencode' })];
    const killWindow = await fixture.openApart(folder, orders, { runner: 'cli' });
    await expect.poll(() => existsSync(join(folder, 'began')), { timeout: 60_000 }).toBe(true);
    await killWindow();
    await expect.poll(() => fixture.processes(/opencode\.exe run/)).toEqual([]);

    const { tasks, task } = fixture.open({ runner: 'cli' });
    await tasks.queue.restore(folder);
    await expect.poll(() => task('Orphan').state).toBe('interrupted');
    expect([runs(), fixture.requestsFor('Orphan').length]).toEqual([[], 1]);
    if (generation === 1) return;

    // A service that starts takes up every turn that was left open.
    const before = fixture.model.requests.length;
    kill(fixture.servers());
    await expect.poll(fixture.servers).toEqual([]);
    await fixture.open().perform(order('Afterwards', { folder }));
    expect(fixture.model.requests).toHaveLength(before + 1);
  });
});

describe('a one-shot run that misbehaves', () => {
  const fixture = useTaskWorld(2);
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
    const { perform, fallbacks, store, task } = fixture.open({ path, runner: 'auto' });
    const run = (title, prompt, signal) => perform(order(title, { folder, prompt }), signal);
    const caller = new AbortController();
    const results = Promise.all([
      run('Stays', `echo '${upTo('stop')}'; exec sleep 600`),
      run('Stopped', `echo '${upTo('tool-calls')}'; exec sleep 600`, caller.signal),
      run('Cut', `echo '${upTo('tool-calls')}'`),
      run('Cut mid-line', `printf %s '${upTo('stop').slice(0, -3)}'`),
      run(
        'Loses a race',
        `if mkdir raced; then echo exited before reporting readiness >&2; exit 1; fi; echo '${upTo('stop')}'`,
      ),
      run('Crashes', `echo '${upTo('stop')}'; echo 'Boom token=abcdefghij' >&2; exit 3`),
    ]);
    await expect.poll(() => store.transcript(task('Stopped').id).turns[0]?.parts).toHaveLength(2);
    caller.abort();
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
    expect(fallbacks[0]).toContain('No room');
    expect(fixture.processes()).toEqual([]);
    await expect(fixture.open({ path }).perform(order('Strict', { folder }))).rejects.toThrow(
      'did not start',
    );
  });
});
