import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { callsOn } from '../rig/calls.ts';
import { cliOn } from '../rig/cli.ts';
import { kill } from '../rig/processes.ts';
import { useEditor } from './fixture.ts';

const DELEGATE = 'Patchbay: Delegate Selection to OpenCode';
const SHAPES = 'square\ncircle\n';

describe('delegation', () => {
  const settings = {
    'patchbay.profiles': [
      { name: 'careful', access: 'read' },
      { name: 'typo', model: 'local/none' },
    ],
    'files.autoSave': 'off',
  };
  const fixture = useEditor({ generation: 2, settings }, ({ sandbox, folder }) => {
    sandbox.write(join(folder, 'shapes.css'), '.first {\n  color: red;\n}\n\n.second {\n  color: ;\n}\n');
    sandbox.write(join(folder, 'shapes.txt'), SHAPES);
  });
  const { shell: run, read, edit } = callsOn(2);
  const requestFor = async (start) => {
    const find = () => fixture.model.requests.find(({ prompt }) => prompt.startsWith(start));
    await expect.poll(find).toBeDefined();
    return find();
  };
  async function openInput(file) {
    await fixture.window.openFile(file);
    for (const keys of ['a', 'k', 'Enter']) await fixture.window.page.keyboard.press(`ControlOrMeta+${keys}`);
    await fixture.window.quickRow('Explain').waitFor();
  }

  it('sends exactly what is typed, though a preset or a profile matches it', async () => {
    const { keyboard } = fixture.window.page;
    for (const text of ['Fix', 'Review', 'careful']) {
      await openInput('add.js');
      await keyboard.press('Enter');
      await Promise.all([keyboard.insertText(text), keyboard.press('Enter')]);
      expect((await requestFor(`${text}\n\nThe selected code`)).tools).toContain('edit');
    }
    expect(fixture.model.requests).toHaveLength(3);
  });

  it('runs Explain and a read profile without the means to edit, and refuses a wrong model', async () => {
    const { window } = fixture;
    const sendWith = async (text, profile) => {
      await openInput('add.js');
      await window.quickBox.fill(text);
      await window.quickRow(profile).click();
    };
    await openInput('add.js');
    await window.quickRow('Explain').click();
    expect((await requestFor('Explain what')).tools).not.toContain('edit');
    await sendWith('Look only', 'careful · It can only read');
    expect((await requestFor('Look only')).tools).not.toContain('edit');
    await openInput('add.js');
    await window.quickBox.fill('Come back');
    await window.quickRow('careful · It can only read').waitFor();
    for (const key of ['ArrowDown', 'Escape']) await window.page.keyboard.press(key);
    await window.run(DELEGATE);
    await window.waitForQuickInput('Delegate line');
    await window.quickBox.press('Enter');
    expect((await requestFor('Come back')).tools).not.toContain('edit');
    await sendWith('Wrong model', 'typo · local/none');
    await window.clickToast('local/none', 'Try Again');
    await window.waitForQuickInput('Delegate');
    expect(await window.quickBox.inputValue()).toBe('Wrong model');
    await window.quickBox.fill('');
    await window.quickRow('Look only').waitFor();
    await window.quickRow('Use profile “default”').click();
    await window.quickRow('Use profile “typo”').waitFor();
    await window.page.keyboard.press('Escape');
  });

  it('takes the symbol at the cursor, a diagnostic, and files from the Explorer', async () => {
    const { window } = fixture;
    const { page } = window;
    await window.openFile('shapes.css');
    await page.locator('.squiggly-error').first().waitFor();
    await window.run(DELEGATE);
    await window.enter('Delegate “.first” of shapes.css', 'About a symbol');
    expect((await requestFor('About a symbol')).prompt).toContain('shapes.css, lines 1-3');

    await window.run('Go to Next Problem (Error, Warning, Info)');
    await page.keyboard.press('ControlOrMeta+.');
    await page.locator('.action-widget').getByText('Fix with OpenCode').waitFor();
    await page.keyboard.press('Enter');
    expect((await requestFor('Fix: property value expected')).prompt).toContain('shapes.css, line 6');

    await window.run('View: Show Explorer');
    await window.row('add.js').click();
    await window.row('shapes.txt').click({ modifiers: ['ControlOrMeta'] });
    await window.clickRowMenu('shapes.txt', 'Delegate Files to OpenCode');
    await window.enter('Delegate 2 files', 'About files');
    expect((await requestFor('About files')).prompt).toBe(
      'About files\n\nThis is about:\n- add.js\n- shapes.txt',
    );
    await page.locator('.explorer-folders-view').click({ button: 'right', position: { x: 100, y: 300 } });
    await page.getByRole('menuitem', { name: 'Delegate Files to OpenCode' }).hover();
    await page.keyboard.press('Enter');
    await window.enter('Delegate my project', 'About the root');
    expect((await requestFor('About the root')).prompt).toBe(
      `About the root\n\nThis is about:\n- ${fixture.folder}`,
    );
    await window.showSessions();
  });

  it('queues edits to one file, marks their lines, and keeps them through a reload', async () => {
    const { window, folder } = fixture;
    const lenses = window.page.locator('.codelens-decoration');
    await window.delegate('shapes.txt', fixture.scripted('Hold the file', { hang: true }));
    await window.delegate('shapes.txt', 'Second in line');
    await window.delegate('shapes.txt', 'Third in line');
    await window.statusBar.getByText('1 working, 2 queued').waitFor();
    await window.clickRowButton('Third in line, Queued', 'Run Task Next');
    await lenses.filter({ hasText: 'Working: Hold the file' }).waitFor();
    await window.delegate('shapes.txt', 'Never mind');
    await window.endRow('Never mind, Queued', 'Stop');

    await window.reload();
    await window.row('Second in line, Queued').waitFor();
    await window.openFile('shapes.txt');
    await lenses.filter({ hasText: 'Working: Hold the file' }).waitFor();
    await window.page.keyboard.press('ControlOrMeta+End');
    await window.page.keyboard.type('unsaved');
    await window.endRow('Hold the file, Working', 'Stop');
    await window.row('Second in line, Done').waitFor();
    expect(readFileSync(join(folder, 'shapes.txt'), 'utf8')).toBe(`${SHAPES}unsaved`);
    await window.endRow('Never mind, Stopped', 'Retry Task');
    await window.row('Never mind, Done').waitFor();
    const prompts = fixture.model.requests.map(({ prompt }) => prompt).slice(-4);
    expect(prompts.map((prompt) => prompt.split(' ')[0])).toEqual(['Hold', 'Third', 'Second', 'Never']);
    expect(prompts[1]).toMatch(/read it again first: shapes.txt$/);
  });

  it('has the next task on a file wait until unsaved typing is merged with the last one’s edit', async () => {
    const { window, folder, model } = fixture;
    const file = fixture.sandbox.write(join(folder, 'typed.txt'), 'one\ntwo\nthree\n');
    const editing = [{ ...read('typed.txt'), holdUntil: 'typed' }, edit('typed.txt', 'one', '1')];
    await window.delegate('typed.txt', fixture.scripted('Edits first', ...editing));
    await window.delegate('typed.txt', 'Waits for the merge');
    await window.row('Waits for the merge, Queued').waitFor();
    await window.page.locator('.monaco-editor.focused[data-uri$="typed.txt"]').waitFor();
    await window.page.keyboard.press('ControlOrMeta+End');
    await window.page.keyboard.type('mine');
    await window.page.locator('.tab.dirty').waitFor();
    model.release('typed');
    await window.row('Edits first, Done').waitFor();
    await window.clickToast('typed.txt', 'Merge');
    await window.row('Waits for the merge, Done').waitFor();
    expect(readFileSync(file, 'utf8')).toBe('1\ntwo\nthree\nmine');
  });

  it('retries once, from a double click on the row and then from the notification', async () => {
    const { window } = fixture;
    await window.delegate('add.js', fixture.scripted('Try again', { status: 401, text: 'No key' }));
    await window.toast('Failed: “Try again”').waitFor();
    fixture.scripted('Try again', { text: 'Now', holdUntil: 'retried' });
    await window.row('Try again, Failed').hover();
    await window.row('Try again, Failed').getByRole('button', { name: 'Retry Task' }).dblclick();
    await window.row('Try again, Working').waitFor();
    await window.clickToast('Failed: “Try again”', 'Retry');
    await window.toast('already being retried').waitFor();
    expect(await window.page.getByRole('treeitem', { name: 'Try again' }).count()).toBe(2);
    fixture.model.release('retried');
    await window.toast('Done: “Try again”').waitFor();
  });

  it('tells of results that arrive together in one notification', async () => {
    const { window, model } = fixture;
    await window.delegate('add.js', fixture.scripted('One of two', { text: 'A', holdUntil: 'together' }));
    await window.delegate('shapes.txt', fixture.scripted('Two of two', { text: 'B', holdUntil: 'together' }));
    await Promise.all(['One of two', 'Two of two'].map(requestFor));
    model.release('together');
    await window
      .toast(/2 sessions: 2 done|Done: “(One|Two) of two”/)
      .first()
      .waitFor();
    expect(await window.toast('of two”').count()).toBe(0);
  });

  it('tells a webhook the title and the outcome, and nothing else', async () => {
    const { window } = fixture;
    const posts = [];
    const server = createServer(async (request, response) => {
      posts.push(await json(request));
      response.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    await window.run('Patchbay: Set Task Webhook');
    await window.pick('Task Webhook', 'Plain JSON');
    await window.enter('Webhook URL', `http://127.0.0.1:${server.address().port}/hook`);
    await window.toast('took the test message').waitFor();
    await window.delegate('add.js', fixture.scripted('While away', run('true'), { text: 'Private answer' }));
    await window.clickToast('wants to run', 'Allow');
    await expect
      .poll(() => posts.slice(1))
      .toEqual(['needs-you', 'done'].map((state) => ({ version: 1, title: 'While away', state })));
  });

  it('takes a task from `patchbay` in its terminal, and has it go on with the window closed', async () => {
    const { window, model, folder, sandbox } = fixture;
    const file = sandbox.write(join(folder, 'away.txt'), 'before\n');
    const editing = [{ ...read('away.txt'), holdUntil: 'closed' }, edit('away.txt', 'before', 'after')];
    await window.run('Terminal: Create New Terminal');
    await window.page.locator('.xterm textarea:focus').waitFor({ state: 'attached' });
    await window.page.keyboard.type(`patchbay run --detach ${fixture.scripted('Unattended', ...editing)}\n`);
    await window.row('Unattended, Working').waitFor();
    await window.whileClosed(async () => {
      // The editor's server can keep a closed page's host for hours, in case it comes back.
      kill(fixture.processes(/extensionHost/));
      model.release('closed');
      const { json } = cliOn(sandbox, folder);
      const { id } = (await json('list')).find(({ title }) => title === 'Unattended');
      expect([(await json('wait', id)).state, readFileSync(file, 'utf8')]).toEqual(['done', 'after\n']);
    });
    // What the page had yet to store as it closed is told again with it.
    await window.toast(/Done: “Unattended”|\d+ sessions: /).waitFor();
    await window.showSessions();
    await window.clickRowMenu('Unattended, Done', 'Undo Changes');
    await expect.poll(() => readFileSync(file, 'utf8')).toBe('before\n');
  });
});
