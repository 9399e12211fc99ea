import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { disarmed } from '../../src/sources/hrack/shell-mode.ts';
import { useSandbox, useTab } from './fixture.ts';

const MESSAGES = [
  'touch ran please',
  'A=b touch ran',
  'first; touch ran',
  'first\ntouch ran',
  'first\r\ntouch ran',
  'is 3 > 2',
  'a | touch ran',
  'a & touch ran',
  'run `touch ran` now',
  'run $(touch ran) now',
  'one\n```sh\ntouch ran\n```',
  'say "; touch ran; "',
  'say \\"; touch ran',
  '-->\ntouch ran',
];

/** How OpenCode 1.19.5 hands the text of shell mode to each shell. */
const evaluated = (text) => `eval ${JSON.stringify(text)}`;
const SHELLS = { bash: evaluated, zsh: evaluated, sh: (text) => text };

for (const [shell, commandOf] of Object.entries(SHELLS))
  test.skipIf(spawnSync(shell, ['-c', ':']).error)(`${shell} runs nothing of a disarmed message`, () => {
    const { sandbox } = useSandbox();
    const filesAfter = (name, texts) => {
      const cwd = sandbox.folder(name);
      for (const text of texts) spawnSync(shell, ['-c', commandOf(text)], { cwd, env: sandbox.env });
      return readdirSync(cwd);
    };
    expect(filesAfter('plain', MESSAGES.slice(0, 1))).toContain('ran');
    expect(filesAfter('disarmed', MESSAGES.map(disarmed))).toEqual([]);
  });

test.each(['touch up-the-readme please', 'two\nlines'])(
  'a tab in shell mode says what became of %j',
  async (text) => {
    const { tab, send, reaches, sessionOf, turnsOf } = await useTab();
    tab.isInShellMode = true;
    await send(text);
    await reaches(tab, 'failed');
    expect(tab.agent.ran).toMatchObject([{ args: { command: disarmed(text) } }]);
    expect([turnsOf(tab)[0].prompt, sessionOf(tab).detail]).toEqual([
      text,
      expect.stringMatching(/shell mode.*Nothing was run/),
    ]);
    expect(turnsOf(tab)[0].parts).toEqual([]);
    await send(text);
    await reaches(tab, 'done');
  },
);
