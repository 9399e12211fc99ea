import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useEditor } from '../browser/fixture.ts';
import { callsOn } from '../rig/calls.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';

const ONE_SHOT = { 'patchbay.tasks.runner': 'cli', 'patchbay.tasks.concurrency': 8 };
const AWKWARD = `--flag "quoted" 'too'\n%PATH% & $HOME\n${'many words on a line\n'.repeat(10_000)}`;
const SLOW = { timeout: 180_000 };

describe.each([1, 2])('one-shot runs of OpenCode %i', SLOW, (generation) => {
  const { write, shell, subagent } = callsOn(generation);
  const fixture = useEditor({ generation, settings: ONE_SHOT }, (made) => {
    made.sandbox.useModel(made.model.url, { agent: { general: { permission: { bash: 'ask' } } } });
    made.sandbox.write(join(made.folder, 'big.txt'), AWKWARD);
    for (let n = 0; n < 8; n++) made.sandbox.write(join(made.folder, `${n}.txt`), 'text');
  });

  it('shared store: eight tasks on a fresh data folder each finish or fail visibly', async () => {
    for (let n = 0; n < 8; n++) await fixture.window.delegate(`${n}.txt`, `Crowd ${n}`);
    for (let n = 0; n < 8; n++) await fixture.window.row(`Crowd ${n}, Done`).waitFor(SLOW);
  });

  it('wrong directory, argument limit, quoting: the prompt arrives whole, and work stays in the folder', async () => {
    await fixture.window.delegate('big.txt', fixture.scripted('--Big', write('made.txt')));
    await fixture.window.row('--Big, Done').waitFor(SLOW);
    expect(fixture.model.requests.at(-1).prompt.includes(AWKWARD)).toBe(true);
    expect(readdirSync(fixture.folder)).toContain('made.txt');
    expect(readdirSync(fixture.launchedFrom)).toEqual([]);
  });

  it('silent denial: a refused command is shown', async () => {
    await fixture.window.delegate('add.js', fixture.scripted('Shell', shell('touch ran')));
    await fixture.window.toast(/Incomplete: “Shell”.*refused: \w+ \(touch ran\)/).waitFor(SLOW);
  });

  it('lost prompt, headless: a subagent’s request ends the run', async () => {
    await fixture.reloadWith({ 'patchbay.access': 'opencode' });
    await fixture.window.delegate(
      'add.js',
      fixture.scripted('Nested', subagent(script(shell('touch nested')))),
    );
    await fixture.window.toast(/Incomplete: “Nested”.*touch nested/).waitFor(SLOW);
  });

  it('silent fallback: a misspelt agent is refused before anything starts', async () => {
    await fixture.reloadWith({ 'patchbay.profiles': [{ name: 'default', agent: 'paln' }] });
    const before = fixture.model.requests.length;
    await fixture.window.delegate('add.js', fixture.scripted('Typo', write('typo.txt')));
    await fixture.window.toast('no agent named “paln”').waitFor(SLOW);
    expect(fixture.model.requests).toHaveLength(before);
  });
});

describe('a run that misbehaves', () => {
  const line = (type, part = {}) => JSON.stringify({ type, part });
  const upTo = (reason) =>
    [line('step_start'), line('text', { text: 'Hi' }), line('step_finish', { reason })].join('\n');
  // It answers only after the end of its input, whose first line says how.
  const run = `case "$(cat)" in
    Stays*) echo '${upTo('stop')}'; exec sleep 600;;
    Early*) echo '${upTo('tool-calls')}';;
    Midway*) printf %s '${upTo('stop').slice(0, -3)}';;
  esac`;
  const fixture = useEditor({ settings: ONE_SHOT }, ({ sandbox, configure }) => {
    const path = sandbox.program('stub/opencode', `[ "$1" = run ] || exec '${OPENCODE[2]}' "$@"\n${run}`);
    configure({ 'patchbay.opencode.path': path });
  });

  it.each(['Early', 'Midway'])('false success: a stream cut %s is incomplete', async (name) => {
    await fixture.window.delegate('add.js', name);
    await fixture.window.toast(`Incomplete: “${name}”`).waitFor();
  });

  it('stdin, hang at exit: the answer is kept and the process is ended', async () => {
    await fixture.window.delegate('add.js', 'Stays');
    await fixture.window.toast('Done: “Stays” — Hi').waitFor();
    expect(fixture.processes(/sleep 600/)).toEqual([]);
  });
});
