import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { callsOn } from '../rig/calls.ts';
import { freePort } from '../rig/ports.ts';
import { OPENCODE } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';
import { typeInTerminal } from '../rig/terminal.ts';
import { useEditor } from './fixture.ts';

// With no program to start, whatever shows up was started by the user.
const fixture = useEditor(
  { settings: { 'patchbay.opencode.path': '/nowhere/opencode' } },
  ({ sandbox, model }) => {
    sandbox.useModel(model.url, { permission: { bash: 'ask' } });
  },
);

it('approves a request of a session typed into a terminal', async () => {
  const { window, sandbox, folder } = fixture;
  const steps = script(callsOn(2).shell('touch typed.txt'), { text: 'Zanzibar' });
  const shown = await typeInTerminal(sandbox, folder, steps);
  await window.row(/Needs you/).waitFor();
  await window.clickToast('wants to run: touch typed.txt', 'Allow');
  await expect.poll(shown).toContain('Zanzibar');
  expect(existsSync(join(folder, 'typed.txt'))).toBe(true);
});

it("asks for the password of the user's own server, and then delegates to it", async () => {
  const { window, sandbox } = fixture;
  const port = await freePort();
  const env = { ...sandbox.env, OPENCODE_PASSWORD: 'open sesame' };
  execa(OPENCODE[2], ['serve', `--port=${port}`], {
    cwd: sandbox.root,
    env,
    extendEnv: false,
    reject: false,
  });
  const url = `http://127.0.0.1:${port}`;
  await expect.poll(async () => (await fetch(`${url}/api/info`)).status).toBe(401);
  fixture.configure({ 'patchbay.opencode.serverUrl': url });
  await window.reload();
  await window.clickToast(/password/i, 'Enter Password');
  await window.enter('Server Password', 'open sesame');
  await window.delegate('add.js', 'Over there');
  await window.toast('Done: “Over there”').waitFor();
});
