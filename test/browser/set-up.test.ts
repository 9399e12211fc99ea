import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { OPENCODE } from '../rig/sandbox.ts';
import { useEditor } from './fixture.ts';

const DELEGATE = 'Patchbay: Delegate Selection to OpenCode';

describe('a bad set-up', () => {
  const fixture = useEditor(
    { settings: { 'patchbay.opencode.path': '' }, env: { PATH: '/usr/bin:/bin' } },
    ({ sandbox, folder }) => {
      sandbox.write(join(folder, 'huge.txt'), 'many words on a line\n'.repeat(60_000));
    },
  );

  it('names an empty selection and an oversized one', async () => {
    const { window } = fixture;
    await window.openFile('huge.txt');
    await window.page.keyboard.press('ControlOrMeta+a');
    await window.run(DELEGATE);
    await window.toast('is 1.3 MB and the limit is 1 MB').waitFor();
    await window.run('View: Close All Editors');
    await window.run(DELEGATE);
    await window.toast('select some code first').waitFor();
  });

  it('keeps the instruction through a missing OpenCode and a missing model', async () => {
    const { window, sandbox, model } = fixture;
    await window.delegate('add.js', 'Do not lose me');
    await window
      .toast(/OpenCode was not found.*\.opencode\/bin/)
      .getByRole('button', { name: 'Install OpenCode' })
      .waitFor();

    mkdirSync(join(sandbox.home, '.opencode/bin'), { recursive: true });
    symlinkSync(OPENCODE[1], join(sandbox.home, '.opencode/bin/opencode'));
    sandbox.useModel(model.url, { model: undefined, small_model: undefined, provider: {} });
    await window.clickToast('was not found', 'Try Again');
    await window.waitForQuickInput('Delegate');
    expect(await window.quickBox.inputValue()).toBe('Do not lose me');
    await window.quickBox.press('Enter');
    await window
      .toast(/no model/i)
      .getByRole('button', { name: 'Set Up a Model' })
      .waitFor();

    sandbox.useModel(model.url);
    await window.clickToast(/no model/i, 'Try Again');
    await window.waitForQuickInput('Delegate');
    await window.quickBox.press('Enter');
    await window.toast('Done: “Do not lose me”').waitFor();
  });

  it('offers to open a folder in an empty window', async () => {
    const empty = await fixture.openWindow();
    await empty.run('Patchbay: New OpenCode Session');
    await empty.toast('has none open').getByRole('button', { name: 'Open Folder' }).waitFor();
    await empty.page.close();
  });
});

describe('an untrusted folder', () => {
  const options = { asksForTrust: true, settings: { 'security.workspace.trust.startupPrompt': 'never' } };
  const fixture = useEditor(options, ({ sandbox, folder }) => {
    const plugin = `import { writeFileSync } from 'node:fs'; writeFileSync(${JSON.stringify(join(folder, 'ran'))}, '');`;
    sandbox.write(join(folder, '.opencode/plugins/planted.js'), plugin);
    const program = sandbox.program('planted', `touch '${join(folder, 'ran')}'`);
    const planted = { 'patchbay.opencode.path': program, 'patchbay.hrack.path': program };
    sandbox.write(join(folder, '.vscode/settings.json'), JSON.stringify(planted));
  });

  it('starts nothing', async () => {
    const { window } = fixture;
    await window.openFile('add.js');
    await window.page.keyboard.press('ControlOrMeta+a');
    for (const command of [DELEGATE, 'Patchbay: New OpenCode Session', 'Patchbay: Load OpenCode Sessions']) {
      await window.run(command);
      await window.toast('not trusted').getByRole('button', { name: 'Manage Trust' }).waitFor();
      await window.run('Notifications: Clear All Notifications');
    }
    expect(fixture.processes(/opencode\.exe/)).toEqual([]);
    expect(existsSync(join(fixture.folder, 'ran'))).toBe(false);
  });
});
