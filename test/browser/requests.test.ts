import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { callsOn } from '../rig/calls.ts';
import { script } from '../rig/script.ts';
import { question, useEditor } from './fixture.ts';

const fixture = useEditor();
const { shell: run, read, question: ask, subagent: spawn } = callsOn(1);
const exists = (name) => existsSync(join(fixture.folder, name));
const lastResult = () => fixture.model.requests.at(-1).results.at(-1);
const buttonsOf = (toast) => toast.locator('.monaco-button').allInnerTexts();

it('decides nothing on dismissal, and takes a reason by keyboard alone', async () => {
  const { window } = fixture;
  await window.delegate(
    'add.js',
    fixture.scripted('Dismiss me', run('touch denied'), { text: 'Understood' }),
  );
  await window.toast('touch denied').waitFor();
  await window.run('Notifications: Clear All Notifications');
  await window.run('Patchbay: Answer Next Request');
  await window.quickRow('Wants to run: touch denied').waitFor();
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await window.page.keyboard.press(key);
  await window.enter('Deny with Reason', 'Use git instead');
  await window.toast('“Dismiss me”').waitFor();
  expect(lastResult()).toContain('Use git instead');
  expect(exists('denied')).toBe(false);
});

it('says "already answered" when a notification has outlived its request', async () => {
  const { window } = fixture;
  await window.delegate('add.js', fixture.scripted('Stale', run('touch stale')));
  await window.toast('touch stale').hover();
  await window.endRow('wants to run: touch stale', 'Deny');
  await window.row('wants to run: touch stale').waitFor({ state: 'detached' });
  await window.clickToast('wants to run: touch stale', 'Allow');
  await window.toast('already answered').waitFor();
  expect(exists('stale')).toBe(false);
});

it('offers Details in place of Allow for a command that it cannot show whole', async () => {
  const { window } = fixture;
  await window.delegate('add.js', fixture.scripted('Two lines', run('echo harmless\ntouch second-line')));
  await window.toast('cannot be shown whole').waitFor();
  expect(await buttonsOf(window.toast('cannot be shown whole'))).toEqual(['Details', 'Deny']);
  await window.clickToast('cannot be shown whole', 'Details');
  const card = window.view.getByRole('region', { name: 'Permission request' });
  expect(await card.locator('pre').innerText()).toBe('echo harmless\ntouch second-line');
  expect(await card.getByRole('button', { name: 'Allow Always' }).count()).toBe(0);
  await card.getByRole('button', { name: 'Always…' }).click();
  await card.getByText('in this session only').waitFor();
  await card.getByRole('button', { name: 'Allow Always' }).click();
  await expect.poll(() => exists('second-line')).toBe(true);
});

it('shows one notification at a time, with a count, and with no live markup', async () => {
  const { window } = fixture;
  const commands = ['echo "[x](command:workbench.action.quit)" \u202e', 'echo second', 'echo third'];
  await window.delegate('add.js', fixture.scripted('Three at once', { tools: commands.map(run) }));
  await window.statusBar.getByText('3 need you').waitFor();
  const toast = window.toast('wants to run');
  const seen = [];
  for (const _ of commands) {
    await expect
      .poll(async () => (await toast.allInnerTexts()).filter((text) => !seen.includes(text)))
      .toHaveLength(1);
    await expect.poll(() => toast.count()).toBe(1);
    expect(await toast.locator('.notification-list-item-message a').count()).toBe(0);
    seen.push(await toast.innerText());
    await window.clickToast('wants to run', 'Allow');
  }
  expect(seen[1]).toContain('(1 more waiting)');
  expect(seen.join()).toContain('‹U+202E›');
  await window.row('Three at once, Done').waitFor();
});

it('announces a request that comes on the heels of three other notifications', async () => {
  const { window, model } = fixture;
  const held = { text: 'Soon', holdUntil: 'flurry', ...run('echo fourth') };
  await window.delegate('add.js', fixture.scripted('Fourth', held));
  await expect.poll(() => model.requests.at(-1).prompt).toContain('Fourth');
  for (const key of 'kykyky') await window.page.keyboard.press(`ControlOrMeta+${key}`);
  model.release('flurry');
  await window.clickToast('echo fourth', 'Allow');
  await window.row('Fourth, Done').waitFor();
});

it('takes single, multiple and free-text answers through quick picks', async () => {
  const { window } = fixture;
  const questions = [
    question('Which runner?', ['Vitest', 'Jest']),
    question('Which systems?', ['Linux', 'macOS', 'Windows'], true),
    question('Which name?', ['sum']),
  ];
  await window.delegate('add.js', fixture.scripted('Ask away', ask(...questions)));
  await window.clickToast('has 3 questions', 'Answer');
  await window.pick('Which runner?', 'Jest');
  await window.pick('Which systems?', 'Linux');
  await window.pick('Which systems?', 'Windows');
  await window.enter('Which systems?', 'BSD');
  await window.enter('Which name?', 'su');
  await window.row('Ask away, Done').waitFor();
  expect(lastResult()).toMatch(/"Jest".*"Linux, Windows, BSD".*"su"/);
});

it('sends what is ticked, and keeps a choice through Back and Escape', async () => {
  const { window } = fixture;
  const long = `${'Some background. '.repeat(20)}Which runner?`;
  const questions = [question(long, ['Vitest', 'Jest', 'Mocha']), question('Which parts?', ['Auth'], true)];
  const moveOn = async () => {
    await window.waitForQuickInput('Which runner?');
    await window.quickBox.press('Enter');
    await window.waitForQuickInput('Which parts?');
  };
  await window.delegate('add.js', fixture.scripted('Ask twice', ask(...questions)));
  await window.clickToast('has 2 questions', 'Answer');
  await window.pick(`“Ask twice” asks: ${long}`, 'Mocha');
  await window.quickInput.getByRole('button', { name: /Back/ }).click();
  await moveOn();
  await window.quickRow('Auth').click();
  await window.quickBox.fill('Second thoughts');
  const own = window.quickRow('Your own answer');
  await expect.poll(() => own.getAttribute('aria-checked')).toBe('true');
  await own.click();
  await window.page.keyboard.press('Escape');
  await window.run('Patchbay: Answer Next Request');
  await moveOn();
  expect(await window.quickBox.inputValue()).toBe('Second thoughts');
  await window.quickInput.getByRole('button', { name: 'OK' }).click();
  await window.row('Ask twice, Done').waitFor();
  expect(lastResult()).toMatch(/="Mocha".*="Auth"\./);
});

it('rejects a question, and does not call that Done', async () => {
  const { window } = fixture;
  await window.delegate('add.js', fixture.scripted('Ask in vain', ask(question('Tabs?', ['Yes', 'No']))));
  await window.clickToast('asks: Tabs?', 'Reject');
  await window.row(/Ask in vain, (Stopped|Incomplete)/).waitFor();
});

it("surfaces a subagent's request under its root, and takes no focus from typing", async () => {
  const { window } = fixture;
  await window.run('Patchbay: New OpenCode Session');
  await window.sendInView(
    fixture.scripted('Spawn', spawn(script(read(fixture.sandbox.write('outside.txt', 'x'))))),
  );
  await window.toast('does not hold a subagent').waitFor();
  await window.page.keyboard.type('still typing ');
  await window.page.keyboard.press('Shift+Enter');
  expect(await window.view.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('still typing \n');

  await window.clickToast('start a subagent', 'Allow');
  await window.toast(/A subagent of .* wants to/).waitFor();
  await window.view.getByText('From the subagent').waitFor();
  await window.row(/Help out.*Needs you/).waitFor();
  await window.clickToast('A subagent of', 'Deny');
  await window.view.getByText('From the subagent').waitFor({ state: 'detached' });
});

it('speaks Chinese in the palette, the tree, notifications and the turn view', async () => {
  const window = await fixture.openWindow(fixture.sandbox.folder('中文', { '加.js': 'a + b\n' }), 'zh-cn');
  await window.showSessions('会话');
  await window.openFile('加.js');
  await window.page.keyboard.press('ControlOrMeta+a');
  await window.run('Patchbay: 将所选内容委派给 OpenCode');
  await window.enter('委派 加.js 的第 1 行', fixture.scripted('测试', run('echo 你好')));
  await window.row('测试, 需要你处理').waitFor();
  await window.clickToast('“测试” 想要运行：echo 你好', '详情');
  await window.view.getByRole('region', { name: '授权请求' }).getByRole('button', { name: '允许' }).click();
  await window.view.getByRole('status').getByText('已完成').waitFor();
  await window.page.close();
});
