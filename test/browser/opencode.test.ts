import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { callsOn } from '../rig/calls.ts';
import { BUGGY, useEditor } from './fixture.ts';

describe.each([1, 2])('on OpenCode %i', (generation) => {
  const fixture = useEditor({ generation });
  const { shell: run, read, edit } = callsOn(generation);
  const servers = () => fixture.processes(/opencode\.exe serve/);
  const exists = (name) => existsSync(join(fixture.folder, name));

  it('starts nothing until the quick input opens', async () => {
    const { window } = fixture;
    await window.page.getByRole('button', { name: 'New OpenCode Session' }).last().waitFor();
    await window.openFile('add.js');
    await window.page.keyboard.press('ControlOrMeta+a');
    expect(servers()).toEqual([]);
    await window.run('Patchbay: Delegate Selection to OpenCode');
    await window.waitForQuickInput('Delegate line 1 of add.js');
    await expect.poll(servers).toHaveLength(1);
    await window.page.keyboard.press('Escape');
  });

  it('fixes a selection, and runs its command only after Allow', async () => {
    const { window, folder, model } = fixture;
    const steps = [
      read('add.js'),
      edit('add.js', 'a - b', 'a + b'),
      run('touch ran'),
      { text: 'It **adds** now.' },
    ];
    await window.delegate('add.js', fixture.scripted('Fix add', ...steps));

    await window.toast('“Fix add” wants to run: touch ran').waitFor();
    await window.row('Fix add, Needs you').waitFor();
    await window.statusBar.getByText('1 needs you').waitFor();
    await window.page
      .locator('.part.activitybar')
      .getByRole('tab', { name: /1 needs you/ })
      .waitFor();
    expect(model.requests[0].prompt).toContain(`add.js, line 1:\n\`\`\`plaintext\n${BUGGY}\`\`\``);
    expect(readFileSync(join(folder, 'add.js'), 'utf8')).toContain('a + b');
    expect(exists('ran')).toBe(false);

    await window.clickToast('wants to run', 'Allow');
    await window.clickToast('Done: “Fix add”', 'Open Answer');
    await window.view.locator('strong', { hasText: 'adds' }).waitFor();
    expect(exists('ran')).toBe(true);
  });

  it('stops a task from its row', async () => {
    const { window } = fixture;
    await window.delegate('add.js', fixture.scripted('Think forever', { text: 'Hmm', hang: true }));
    await window.endRow('Think forever, Working', 'Stop');
    await window.row('Think forever, Stopped').waitFor();
  });

  it("reports a model's error with its cause", async () => {
    const { window } = fixture;
    await window.delegate(
      'add.js',
      fixture.scripted('Use a bad key', { status: 401, text: 'Key was revoked' }),
    );
    await window.toast(/Failed: “Use a bad key”.*Key was revoked/).waitFor();
    await window.row('Use a bad key, Failed').waitFor();
  });

  it('notifies only in the window that has the folder, and clears in both', async () => {
    const { window } = fixture;
    const other = await fixture.openWindow(fixture.sandbox.folder('other'));
    await other.showSessions();
    await window.delegate('add.js', fixture.scripted('Two windows', run('touch shared')));
    await window.toast('touch shared').waitFor();
    await other.row('wants to run: touch shared').waitFor();
    expect(await other.toast('touch shared').count()).toBe(0);
    await other.endRow('wants to run: touch shared', 'Allow');
    await Promise.all([window, other].map((each) => each.row('Two windows, Done').waitFor()));
    await other.page.close();
  });

  it('brings back a request, its tab and a draft after a reload', async () => {
    const { window } = fixture;
    await window.delegate(
      'add.js',
      fixture.scripted('Outlive a reload', run('touch reloaded'), { text: 'Survived' }),
    );
    await window.clickToast('touch reloaded', 'Details');
    await window.view.getByRole('textbox', { name: 'Message' }).fill('half a thought');
    await window.reload();
    await window.clickToast('touch reloaded', 'Allow');
    await window.view.getByText('Survived').waitFor();
    expect(await window.view.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('half a thought');
    expect(exists('reloaded')).toBe(true);
  });

  it('keeps the text of a turn whose server was killed, and offers to continue', async () => {
    const { window } = fixture;
    await window.run('Patchbay: New OpenCode Session');
    await window.sendInView(fixture.scripted('Crash soon', { text: 'Partial answer', hang: true }));
    await window.view.getByText('Partial answer').waitFor();
    for (const { pid } of servers()) process.kill(pid, 'SIGKILL');
    await window.view.getByRole('status').getByText('Interrupted').waitFor();
    await window.view.getByRole('button', { name: 'Continue' }).click();
    await window.view.getByRole('status').getByText('Done').waitFor();
    expect(await window.view.getByText('Partial answer').count()).toBe(1);
  });

  it('renames a session, and deletes it once that is confirmed', async () => {
    const { window } = fixture;
    await window.clickRowMenu('Fix add, Done', 'Rename');
    await window.enter('Rename', 'Fixed $(bug) add');
    await window.clickRowMenu('Fixed $(bug) add', 'Delete Session');
    await window.page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await window.row('Fixed $(bug) add').waitFor({ state: 'detached' });
  });
});
