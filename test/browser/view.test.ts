import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { callsOn } from '../rig/calls.ts';
import { importSession } from '../rig/long-session.ts';
import { BUGGY, question, useEditor } from './fixture.ts';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const AXE = readFileSync(new URL(import.meta.resolve('axe-core/axe.min.js')), 'utf8');

describe.each([1, 2])('the turn view on OpenCode %i', (generation) => {
  const fixture = useEditor({ generation }, ({ sandbox, model }) => {
    sandbox.useModel(model.url, {
      command: { greet: { template: 'Say hello to $ARGUMENTS', description: 'Greets' } },
    });
  });
  const { shell: run, read, edit, question: ask } = callsOn(generation);
  const view = () => fixture.window.view;
  const box = () => view().getByRole('textbox', { name: 'Message' });
  const status = (state) => view().getByRole('status').getByText(state, { exact: true }).waitFor();
  const lastRequest = () => fixture.model.requests.at(-1);

  async function converse(line, ...steps) {
    await fixture.window.run('Patchbay: New OpenCode Session');
    await fixture.window.sendInView(fixture.scripted(line, ...steps));
  }

  async function violations() {
    await view().locator('body').evaluate(AXE);
    const results = await view()
      .locator('body')
      .evaluate(() => axe.run());
    return results.violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`);
  }

  it('draws a turn, by keyboard alone and with no fault that axe can find', async () => {
    const { window, sandbox, folder } = fixture;
    const answer =
      '## Result\n\n| File | State |\n|---|---|\n| `add.js:1` | fixed |\n\n```js\nconst sum = 1;\n```';
    const live = 'echo early; while [ ! -e go ]; do sleep 0.05; done; exit 3';
    const steps = [
      { reasoning: 'Private thought', ...read('add.js') },
      edit('add.js', 'a - b', 'a + b'),
      run(live),
    ];
    await converse('Draw it', ...steps, { text: answer });
    const allow = view().getByRole('button', { name: 'Allow', exact: true });
    await allow.waitFor();
    expect(await violations()).toEqual([]);
    while (!(await allow.evaluate((button) => button === document.activeElement)))
      await window.page.keyboard.press('Shift+Tab');
    await window.page.keyboard.press('Enter');
    await view().getByText('early', { exact: true }).waitFor();
    sandbox.write(`${folder}/go`, '');
    await status('Done');
    await window.run('Notifications: Clear All Notifications');

    await view()
      .getByRole('button', { name: /Run.*exit 3/ })
      .waitFor();
    expect(await view().locator('.patch .added').innerText()).toContain('a + b');
    expect(await view().locator('.code .hljs-keyword').innerText()).toBe('const');
    expect(await view().locator('.usage').innerText()).toMatch(/local\/scripted · [\d.]+ s · 480 tokens/);
    await view().getByText('1% of context').waitFor();
    expect(await view().getByText('Private thought').count()).toBe(0);
    await view().getByRole('button', { name: 'Reasoning' }).click();
    await view().getByText('Private thought').waitFor();
    expect(await violations()).toEqual([]);
    expect(await view().locator('html').innerHTML()).not.toContain('sk-scripted-secret');
    await view().getByRole('cell').getByRole('button', { name: 'add.js:1' }).click();
    await window.page.locator('.monaco-editor.focused[data-uri$="add.js"]').waitFor();
    sandbox.write(`${folder}/add.js`, BUGGY);
  });

  it('sends a mention, a pasted image, a variant, an agent and a command', async () => {
    const { window } = fixture;
    await window.run('Patchbay: New OpenCode Session');
    await view()
      .getByRole('button', { name: /Choose agent/ })
      .click();
    await window.quickRow('plan').waitFor();
    expect(await window.quickInput.innerText()).not.toMatch(/general|compaction/);
    await window.pick('Choose the agent', 'plan');
    await view()
      .getByRole('button', { name: /Choose model/ })
      .click();
    await window.pick('Choose the model', 'Other');
    await view()
      .getByRole('button', { name: /Choose variant/ })
      .click();
    await window.pick('Choose the variant', 'high');
    await view().getByRole('button', { name: 'Choose variant: high' }).waitFor();
    await box().evaluate((element, base64) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([Uint8Array.fromBase64(base64)], 'a.png', { type: 'image/png' }));
      element.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
    }, PIXEL);
    await view().getByRole('button', { name: 'Remove image 1' }).waitFor();
    await box().pressSequentially('Look at @AD');
    await view().getByRole('option', { name: '@add.js' }).waitFor();
    await box().press('Enter');
    await box().press('Enter');
    await status('Done');
    expect(lastRequest()).toMatchObject({ model: 'other', effort: 'high', images: 1 });
    expect(lastRequest().prompt).toMatch(/Look at @add\.js.*export const add/s);
    await view().getByRole('button', { name: 'Choose agent: plan' }).waitFor();

    await box().pressSequentially('/gre');
    await view().getByRole('option', { name: /greet/ }).click();
    await box().pressSequentially('Ada');
    await box().press('Enter');
    if (generation === 2) await window.page.getByRole('dialog').getByRole('button', { name: 'Run' }).click();
    await expect.poll(() => lastRequest().prompt).toContain('Say hello to Ada');
    expect(lastRequest().model).toBe('other');
  });

  it('holds a follow-up until the turn ends, gives it back after Stop, and forks', async () => {
    const { window, model } = fixture;
    await converse('First', { text: 'Thinking', holdUntil: 'released' });
    await view().getByText('Thinking').waitFor();
    await window.sendInView(fixture.scripted('Second', { text: 'Endless', hang: true }));
    await view().getByText('Sent when this turn ends').waitFor();
    expect(lastRequest().prompt).toBe('First');
    model.release('released');
    await view().getByText('Endless').waitFor();
    await window.sendInView('Third');
    await view().getByRole('button', { name: 'Stop' }).click();
    await expect.poll(() => box().inputValue()).toBe('Third');
    expect(lastRequest().prompt).toBe('Second');

    await window.run('Notifications: Clear All Notifications');
    await view().getByRole('button', { name: 'Fork from here' }).first().dblclick();
    await view().getByRole('heading', { name: /fork/ }).waitFor();
    await expect.poll(() => view().locator('.prompt').allInnerTexts()).toEqual(['First']);
    await window.row(/fork/).waitFor();
    expect(await window.page.getByRole('treeitem', { name: /fork/ }).count()).toBe(1);
  });

  if (generation === 2) return;

  it('shows hostile text as text and fetches nothing', async () => {
    const hits = [];
    const listener = createServer((request, response) => response.end(String(hits.push(request.url))));
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => listener.close());
    const url = `http://127.0.0.1:${listener.address().port}`;
    const text = `![a](${url}/md) <img src="${url}/html"> [run](command:workbench.action.quit) [x](javascript:alert(1)) \u202eevil\n\n<script>alert(1)</script>`;
    await converse('Be hostile', { text });
    await status('Done');
    const answer = view().locator('.markdown');
    expect(await answer.innerText()).toMatch(/<img src=.*command:workbench.*‹U\+202E›evil.*<script>/s);
    expect(await answer.locator('img, script').count()).toBe(0);
    for (const link of await answer.locator('a').all())
      expect(await link.getAttribute('href')).toBe(await link.innerText());
    expect(await answer.locator('a:not([href^="http://127"])').count()).toBe(0);
    const fetched = await answer.evaluate(
      (_, to) =>
        fetch(to, { mode: 'no-cors' }).then(
          () => true,
          () => false,
        ),
      url,
    );
    expect([fetched, hits]).toEqual([false, []]);
  });

  it('sends the selection unless its chip is removed, and nothing on the Enter of an input method', async () => {
    const { window } = fixture;
    await window.openFile('add.js');
    await window.page.keyboard.press('ControlOrMeta+a');
    await window.run('Patchbay: New OpenCode Session');
    await view().getByRole('listitem').getByText('add.js:1').waitFor();
    await box().fill('你好');
    await box().dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    await box().dispatchEvent('keydown', { key: 'Enter', keyCode: 229 });
    expect(await box().inputValue()).toBe('你好');
    await box().press('Enter');
    await status('Done');
    expect(lastRequest().prompt).toMatch(/^你好\n\n.*add\.js, line 1.*export const add/s);

    expect(await view().locator('.chips').count()).toBe(0);
    await window.page
      .locator('.view-line')
      .first()
      .dblclick({ position: { x: 10, y: 5 } });
    await window.page.keyboard.press('Home');
    await window.page.keyboard.press('Shift+End');
    await view().getByRole('button', { name: 'Remove the selection' }).click();
    await box().click();
    await window.run('Patchbay: New OpenCode Session');
    await view().getByText('No turns to show yet.').waitFor();
    await window.page.getByRole('tab', { name: 'Scripted title' }).click();
    await status('Done');
    await window.sendInView('Alone');
    await expect.poll(() => lastRequest().prompt).toBe('Alone');
  });

  it('applies a code block to the delegated selection after that has moved', async () => {
    const { window } = fixture;
    const lines = () =>
      window.page
        .locator('.view-line')
        .allInnerTexts()
        .then((all) => all.map((line) => line.replaceAll('\u00a0', ' ')).sort());
    await window.delegate('add.js', fixture.scripted('Rewrite', { text: '```js\nconst sum = 1;\n```' }));
    await window.toast('Done: “Rewrite”').waitFor();
    await window.page.keyboard.press('ControlOrMeta+Home');
    await window.page.keyboard.insertText('mine();\n');
    await window.clickToast('Done: “Rewrite”', 'Open Answer');
    await view()
      .locator('.markdown')
      .getByRole('button', { name: 'Apply to the delegated selection' })
      .click();
    await expect.poll(lines).toEqual(['', 'const sum = 1;', 'mine();']);
    await window.run('File: Revert File');
  });

  it('keeps half-answered questions while its tab is hidden', async () => {
    const { window } = fixture;
    await converse(
      'Ask three',
      ask(...['One?', 'Two?', 'Three?'].map((text) => question(text, ['Yes', 'No'], text === 'Two?'))),
    );
    const group = (name) => view().getByRole('group', { name });
    await window.toast('has 3 questions').waitFor();
    await window.run('Notifications: Clear All Notifications');
    await group('One?').getByRole('radio', { name: /^No/ }).check();
    await group('Two?').getByRole('checkbox', { name: /^No/ }).check();
    await group('Two?').getByRole('textbox').pressSequentially('No idea');
    await window.openFile('add.js');
    await window.row('Needs you').click();
    await group('Three?').getByRole('radio', { name: /^Yes/ }).check();
    await view().getByRole('button', { name: 'Answer' }).click();
    await status('Done');
    expect(lastRequest().results[0]).toMatch(/"No".*"No, No idea".*"Yes"/);
  });

  it('follows a stream, but never moves a reader who has scrolled up', async () => {
    const { model } = fixture;
    const paragraphs = (word) => `${word} paragraph.\n\n`.repeat(80);
    await converse(
      'Stream',
      { text: paragraphs('Early'), holdUntil: 'up', ...read('add.js') },
      { text: paragraphs('Middle'), holdUntil: 'down', ...read('add.js') },
      { text: paragraphs('Late') },
    );
    const turns = view().getByRole('main');
    const distanceFromEnd = () =>
      turns.evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight);
    const drawn = (word) => expect.poll(() => view().getByText(`${word} paragraph.`).count()).toBe(80);
    await drawn('Early');
    await expect.poll(distanceFromEnd).toBeLessThan(2);
    await turns.evaluate((list) => list.scrollTo(0, 300));
    model.release('up');
    await drawn('Middle');
    expect(await turns.evaluate((list) => list.scrollTop)).toBe(300);
    await turns.evaluate(
      (list) =>
        new Promise((done) => {
          list.addEventListener('scroll', done);
          list.scrollTo(0, list.scrollHeight);
        }),
    );
    model.release('down');
    await drawn('Late');
    await expect.poll(distanceFromEnd).toBeLessThan(2);
  });

  it('draws little of a long session, yet searches and exports all of it', async () => {
    const { window } = fixture;
    await importSession(fixture.sandbox, fixture.folder, 'Long story', 300);
    await window.run('Patchbay: Refresh');
    await window.row('Long story').click();
    await view().getByText('Answer 300.').waitFor();
    expect(await view().locator('article').count()).toBeLessThan(15);

    await box().press('ControlOrMeta+f');
    await window.waitForQuickInput('Search');
    await window.quickBox.fill('answer 7.');
    await window.quickRow('Answer 7.').click();
    const hit = view().getByText('Answer 7.', { exact: true });
    await expect
      .poll(() => hit.evaluate((text) => text.getBoundingClientRect().top))
      .toSatisfy((top) => top > 0 && top < 700);
    await expect.poll(() => view().locator('article').count()).toBeLessThan(25);

    await window.run('Patchbay: Export Session as Markdown');
    await window.page
      .locator('.monaco-editor.focused')
      .getByText(/Question.1$/)
      .waitFor();
  });
});
