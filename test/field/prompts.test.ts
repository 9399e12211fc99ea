import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { question, useEditor } from '../browser/fixture.ts';
import { callsOn } from '../rig/calls.ts';
import { script } from '../rig/script.ts';

const NESTING = {
  subagent_depth: 2,
  experimental: { subagent_depth: 2 },
  permission: { bash: 'ask' },
  agent: { nester: { mode: 'subagent', description: 'Nests', permission: { task: 'allow', bash: 'ask' } } },
};

describe.each([1, 2])('prompts on OpenCode %i', (generation) => {
  const { shell, subagent, question: ask } = callsOn(generation);
  const fixture = useEditor(
    { generation, settings: { 'patchbay.access': 'opencode' } },
    ({ sandbox, model }) => sandbox.useModel(model.url, NESTING),
  );
  const exists = (name) => existsSync(join(fixture.folder, name));

  it('lost prompt: requests from two levels down appear under the root', async () => {
    const outer = script(shell('echo one'), subagent(script(shell('echo two')), 'nester'));
    await fixture.window.delegate('add.js', fixture.scripted('Root', subagent(outer, 'nester')));
    for (const word of ['one', 'two'])
      await fixture.window.endRow(`A subagent of “Root” wants to run: echo ${word}`, 'Allow');
    await fixture.window.row('Root, Done').waitFor();
  });

  it('no recovery: a question outlasts its notification and a reload of its page', async () => {
    const { window } = fixture;
    await window.delegate('add.js', fixture.scripted('Wonder', ask(question('Tabs?', ['Yes', 'No']))));
    await window.clickToast('asks: Tabs?', 'Details');
    await window.view.getByRole('radio', { name: /^No/ }).check();
    await window.run('Developer: Reload Webviews');
    await window.view.getByRole('radio', { name: /^Yes/ }).check();
    await window.view.getByRole('button', { name: 'Answer' }).click();
    await window.row('Wonder, Done').waitFor();
  });

  it('ambiguous status: a task’s lens follows its state, though the editor has just lost focus', async () => {
    const { window } = fixture;
    await window.delegate('add.js', fixture.scripted('Lens', shell('touch lens')));
    await window.clickToast('touch lens', 'Details');
    await window.page.locator('.codelens-decoration', { hasText: 'Needs you: Lens' }).waitFor();
    await window.view.getByRole('button', { name: 'Deny', exact: true }).click();
    await window.row('Lens, Stopped').waitFor();
  });

  it('stale prompt: a click after another client has answered sends nothing', async () => {
    const { window } = fixture;
    const other = await fixture.openWindow(fixture.sandbox.folder('other'));
    await other.showSessions();
    await window.delegate('add.js', fixture.scripted('Stale', shell('touch stale')));
    await window.toast('touch stale').hover();
    await other.endRow('wants to run: touch stale', 'Deny');
    await window.row('Stale, Stopped').waitFor();
    await window.clickToast('wants to run: touch stale', 'Allow');
    await window.toast('already answered').waitFor();
    expect(exists('stale')).toBe(false);
    await other.page.close();
  });

  it('accidental consent: Enter and Space during a request decide nothing', async () => {
    const { window, model } = fixture;
    await window.run('Patchbay: New OpenCode Session');
    await window.sendInView(
      fixture.scripted('Sudden', { text: 'Wait', holdUntil: 'typing', ...shell('touch sudden') }),
    );
    await window.view.getByText('Wait', { exact: true }).waitFor();
    await window.page.keyboard.type('half ');
    model.release('typing');
    await window.view.getByRole('region', { name: 'Permission request' }).waitFor();
    await window.page.keyboard.type('a thought\n and more');
    await window.view.getByText('Sent when this turn ends').waitFor();
    expect(await window.view.locator('.sending pre').innerText()).toBe('half a thought');
    expect(await window.view.getByRole('textbox', { name: 'Message' }).inputValue()).toBe(' and more');
    await window.clickToast('touch sudden', 'Deny');
    await window.view.getByRole('status').getByText('Stopped').waitFor();
    expect(exists('sudden')).toBe(false);
  });

  it.each(['toast', 'row'])(
    'accidental consent: a double click on a %s allows one request',
    async (place) => {
      const { window } = fixture;
      const files = [`${place}-1`, `${place}-2`];
      const title = `Twice on a ${place}`;
      await window.delegate(
        'add.js',
        fixture.scripted(title, { tools: files.map((name) => shell(`touch ${name}`)) }),
      );
      await window.statusBar.getByText('2 need you').waitFor();
      const first = window[place]('wants to run');
      await first.hover();
      await first.getByRole('button', { name: 'Allow' }).click({ clickCount: 2, delay: 120 });
      await expect.poll(() => files.filter(exists)).toHaveLength(1);
      await window.row(`wants to run: touch ${files.find(exists)}`).waitFor({ state: 'detached' });
      await window.endRow('wants to run', 'Deny');
      await window.row(`${title}, Stopped`).waitFor();
      expect(files.filter(exists)).toHaveLength(1);
    },
  );

  it('hidden retry, accessibility: a day’s wait shows its reason, and is stopped by keyboard', async () => {
    const { window } = fixture;
    const limited = { status: 429, text: 'Quota spent', headers: { 'retry-after': '86400' } };
    await window.run('Patchbay: New OpenCode Session');
    await window.sendInView(fixture.scripted('Limited', limited));
    await window.view
      .getByRole('status')
      .getByText(/Retry \d after \d+ (h|min).*Quota spent/)
      .waitFor();
    await window.page.keyboard.press('Shift+Tab');
    await window.page.keyboard.press('Enter');
    await window.view.getByRole('status').getByText('Stopped').waitFor();
  });
});
