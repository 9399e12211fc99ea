import { readFileSync } from 'node:fs';
import { afterAll, expect, it } from 'vitest';
import { callsOn } from '../rig/calls.ts';
import { HOST } from '../rig/hrack/app.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { script } from '../rig/script.ts';
import { BUGGY, question, useEditor } from './fixture.ts';

const { shell: run, question: ask } = callsOn(1);
const WSL = { installationId: 'opencode:df0c33939889e565', runtime: { kind: 'wsl', distro: 'Ubuntu' } };
const OTHER_WSL = { installationId: 'opencode:0a1b2c3d4e5f6a7b', runtime: { kind: 'wsl', distro: 'Debian' } };

let hrack;
let tab;
const fixture = useEditor({}, async ({ sandbox }) => {
  hrack = await startHrack(sandbox, {
    installations: [HOST, WSL, OTHER_WSL],
    models: ['local/scripted', 'local/other'],
    outputOf: (command) => (command === 'download' ? '10%\r100%\x1b[?25l' : undefined),
  });
});
afterAll(() => hrack.stop());

it('asks which installation and, once, which model', async () => {
  const { window } = fixture;
  await window.run('Patchbay: New HRack Session in Plan Mode');
  await window.quickRow('Ubuntu').waitFor();
  await window.quickRow('Debian').waitFor();
  await window.pick('Which OpenCode', /host|linux/i);
  await window.pick('Model', 'local/other');
  await window.view.getByRole('textbox', { name: 'Message' }).waitFor();
  await window.run('Patchbay: New HRack Session');
  await window.pick('Which OpenCode', /host|linux/i);
  const common = { installationId: HOST.installationId, model: 'local/other', workspace: fixture.folder };
  await expect
    .poll(() => hrack.callsTo('opencode.create'))
    .toMatchObject([
      { ...common, agent: 'plan' },
      { ...common, agent: 'build' },
    ]);
  await window.toast('Opening a tab').waitFor({ state: 'detached' });
  for (const each of [...hrack.app.tabs]) each.close();
  await window.row('HRack').waitFor({ state: 'detached' });
});

it.each(['cli', 'socket'])('runs a command only after Allow, over the %s', async (transport) => {
  const { window } = fixture;
  tab?.close();
  tab = hrack.openTab({ folder: fixture.folder, name: 'Refactor' });
  await fixture.reloadWith({ 'patchbay.hrack.path': transport === 'cli' ? hrack.executable : '' });
  const runsBefore = hrack.runs().length;
  await window.row('Refactor, Idle').waitFor();
  await window.openFile('add.js');
  await window.page.keyboard.press('ControlOrMeta+a');
  await window.run('Patchbay: Send Selection to Session');
  const steps = [run('npm test'), ask(question('Commit it?', ['Yes', 'No'])), { text: 'All **green**.' }];
  await window.enter('Send Selection to “Refactor”', script(...steps));

  await window.toast('“Refactor” wants to run: npm test').waitFor();
  expect(tab.prompts).toEqual([expect.stringContaining(BUGGY)]);
  expect(tab.agent.ran).toEqual([]);
  await window.clickToast('npm test', 'Allow');
  await window.clickToast('Commit it?', 'Answer');
  await window.pick('Commit it?', 'No');
  await window.clickToast('Done: “Refactor”', 'Open Answer');
  await window.view.locator('strong', { hasText: 'green' }).waitFor();
  expect(tab.agent.ran[0].args.command).toBe('npm test');
  expect(hrack.runs().length > runsBefore).toBe(transport === 'cli');
});

it('shows every candidate of an unclear request, and no Allow button', async () => {
  const { window } = fixture;
  void tab.type(script({ tools: [run('echo one'), run('echo two')] }));
  await window.toast('needs a permission').waitFor();
  expect(await window.toast('needs a permission').getByRole('button', { name: 'Allow' }).count()).toBe(0);
  await window.clickToast('needs a permission', 'Details');
  await expect.poll(() => window.view.locator('.card pre').allInnerTexts()).toEqual(['echo one', 'echo two']);
  tab.answer('deny');
  await window.view.locator('.card').waitFor({ state: 'detached' });
});

it('shows output as a terminal leaves it, and copies and inserts code as it was written', async () => {
  const { window, sandbox, folder } = fixture;
  const code = 'a\u200b = "‹U+200B›\u00a0";';
  const file = sandbox.write(`${folder}/pasted.txt`, '');
  await window.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const takeClipboard = () =>
    window.page.evaluate(async () => {
      const text = await navigator.clipboard.readText();
      if (text) await navigator.clipboard.writeText('');
      return text;
    });
  await window.openFile('pasted.txt');
  await window.row('Refactor').click();
  void tab.type(script(run('download'), { text: `\`\`\`js\n${code}\n\`\`\`` }));
  await window.view.getByRole('button', { name: 'Allow', exact: true }).click();
  await window.view.getByText('100%', { exact: true }).waitFor();
  const block = window.view.locator('.markdown .code', { hasText: 'a‹U+200B›' });

  await block.getByRole('button', { name: 'Copy code' }).click();
  await expect.poll(takeClipboard).toBe(code);
  await block.locator('pre').selectText();
  await window.page.keyboard.press('ControlOrMeta+c');
  await expect.poll(takeClipboard).toBe(code);
  await block.getByRole('button', { name: 'Insert at the cursor' }).click();
  await window.page.locator('.monaco-editor.focused[data-uri$="pasted.txt"]').waitFor();
  await window.page.keyboard.press('ControlOrMeta+s');
  await expect.poll(() => readFileSync(file, 'utf8')).toBe(code);
});

it('gives back a message that the tab would act on', async () => {
  const { window } = fixture;
  await window.row('Refactor').click();
  await window.sendInView('exit');
  await window.toast('would close the HRack tab').waitFor();
  await expect.poll(() => window.view.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('exit');
});

it('says that a mode was only requested, and keeps turns over a reload', async () => {
  const { window } = fixture;
  await window.run('Patchbay: Request Mode');
  await window.pick('Request a Mode', 'Plan');
  await window.toast('Plan mode was requested').waitFor();
  await window.reload();
  await window.row('Refactor').click();
  await window.view.locator('strong', { hasText: 'green' }).waitFor();
});

it('shows at most one notification while the window is unfocused', async () => {
  const { window } = fixture;
  const setFocus = (isFocused) =>
    window.page.evaluate((focused) => {
      document.hasFocus = () => focused;
      dispatchEvent(new Event(focused ? 'focus' : 'blur'));
    }, isFocused);
  await setFocus(false);
  await window.page.locator('.part.titlebar.inactive').waitFor();
  void tab.type(script(run('echo away'), run('echo later')));
  await window.toast('echo away').waitFor();
  tab.answer('allow');
  await window.row('wants to run: echo later').waitFor();
  expect(await window.toast('echo later').count()).toBe(0);
  await setFocus(true);
  await window.clickToast('echo later', 'Deny');
});

it('pages in the rows beyond the first 25', async () => {
  const { window } = fixture;
  const tabs = Array.from({ length: 26 }, (_, index) =>
    hrack.openTab({ folder: fixture.folder, name: `Crowd ${index}` }),
  );
  const siblings = () => window.row('Crowd').getAttribute('aria-setsize');
  await window.row('Show older sessions').click();
  await expect.poll(siblings).toBe('27');
  for (const each of tabs) each.close();
  await window.row('Crowd').waitFor({ state: 'detached' });
});

it('still shows a follow-up whose tab went away', async () => {
  const { window } = fixture;
  const doomed = hrack.openTab({ folder: fixture.folder, name: 'Doomed' });
  void doomed.type(script({ hang: true }));
  await window.row('Doomed, Working').click();
  await window.sendInView('Keep this');
  await window.view.getByText('Sent when this turn ends').waitFor();
  doomed.close();
  await expect
    .poll(() => window.view.getByRole('textbox', { name: 'unsent' }).inputValue())
    .toBe('Keep this');
});

it('renames the tab, and closes it once that is confirmed', async () => {
  const { window } = fixture;
  await window.run('Patchbay: Rename');
  await window.enter('Rename', 'Renamed');
  await window.clickRowMenu('Renamed', 'Close Session');
  await window.page.getByRole('dialog').getByRole('button', { name: 'Close', exact: true }).click();
  await window.row('Renamed').waitFor({ state: 'detached' });
  expect(hrack.app.tabs).toEqual([]);
});
