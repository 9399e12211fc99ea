import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { callsOn } from '../rig/calls.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { script } from '../rig/script.ts';
import { bytesAt, putBytes } from '../unit/changes-fixture.ts';
import { useEditor } from './fixture.ts';

const { edit, shell, write } = callsOn(2);
const CART = `export function total(items) {
  let sum = 0;
  for (const item of items) sum += item.price;
  return sum;
}

export const isEmpty = (items) => items.length == 0;

// Prices are in cents.
`;
const FIXES = [edit('cart.js', 'item.price', 'item.price * item.count'), edit('cart.js', '== 0', '=== 0')];
const fixed = (text) => text.replace('item.price', 'item.price * item.count').replace('== 0', '=== 0');
const END = { text: 'The total now counts quantities.' };

let hrack;
const fixture = useEditor(
  { generation: 2, settings: { 'files.autoSave': 'off' } },
  async ({ sandbox, folder }) => {
    hrack = await startHrack(sandbox);
    for (const name of ['cart.js', 'typing.js', 'asked.js']) putBytes(join(folder, name), CART);
  },
);
afterAll(() => hrack.stop());

const at = (name) => join(fixture.folder, name);
const onDisk = (name) => expect.poll(() => bytesAt(at(name)));
const editors = () => fixture.window.page.locator('.part.editor');
const tab = (name) => editors().getByRole('tab', { name });
const line = (text) => editors().locator('.view-line:visible', { hasText: text }).last();

it('counts, reviews, undoes and redoes a task’s edits, also after a reload', async () => {
  const { window } = fixture;
  await window.delegate(
    'cart.js',
    fixture.scripted('Fix the total', ...FIXES, write('test/cart.test.js', 'test();\n'), END),
  );
  await window.toast('2 files +3 −2').waitFor();
  await window.clickToast('2 files +3 −2', 'Review Changes');
  await tab(/Changes by “Fix the total”/).waitFor();
  await line('item.count').waitFor();
  await window
    .row(/Fix the total.*2 files \+3 −2/)
    .locator('.monaco-tl-twistie')
    .click();

  putBytes(at('cart.js'), `// Mine.\n${fixed(CART)}`);
  await window.row('cart.js, +2 −2').click();
  await tab(/cart.js: Changes by/).waitFor();
  await line('Mine').waitFor();
  await line('=== 0').click();
  await window.run("Patchbay: Undo Agent's Change at Cursor");
  await onDisk('cart.js').toBe(`// Mine.\n${fixed(CART).replace('=== 0', '== 0')}`);

  await window.row('cart.js, +1 −1').waitFor();

  await window.tidy();
  await window.reload();
  await window.showSessions();
  await window.row(/Fix the total.*2 files/).click();
  const card = window.view.getByRole('region', { name: 'Changed files' });
  await card.waitFor();
  await card.getByRole('button', { name: 'Undo', exact: true }).click();
  await card.getByText('2 files undone').waitFor();
  expect([bytesAt(at('cart.js')), bytesAt(at('test/cart.test.js'))]).toEqual([`// Mine.\n${CART}`, null]);
  await window.clickToast('Undid changes', 'Redo');
  await onDisk('test/cart.test.js').toBe('test();\n');
  await card.getByText('2 files changed').waitFor();

  const overlapping = bytesAt(at('cart.js')).replace('item.count', 'item.quantity');
  putBytes(at('cart.js'), overlapping);
  await window.run('Patchbay: Undo Changes');
  await window.toast('Nothing was undone. Later edits overlap the agent’s in cart.js').waitFor();
  await line('<<<<<<< Yours').waitFor();
  expect([bytesAt(at('cart.js')), bytesAt(at('test/cart.test.js'))]).toEqual([overlapping, 'test();\n']);
});

it('merges a command’s change and an edit with unsaved typing, and undoes the edit there', async () => {
  const { window, model } = fixture;
  const steps = [
    { text: 'Looking.', holdUntil: 'typed', ...shell("sed -i.old 's/let sum/var sum/' typing.js") },
    { text: 'Editing.', holdUntil: 'offered', ...edit('typing.js', '== 0', '=== 0') },
    END,
  ];
  await window.delegate('typing.js', fixture.scripted('Be strict', ...steps));
  await window.row('Be strict, Working').waitFor();
  await line('Prices').click();
  await window.page.keyboard.press('End');
  await window.page.keyboard.insertText(' Always.');
  await editors().locator('.tab.dirty').waitFor();
  model.release('typed');
  await window.clickToast('wants to run', 'Allow');
  await window.toast('unsaved typing').waitFor();
  model.release('offered');
  await window.row('Be strict, Done').waitFor();
  await window.clickToast('unsaved typing', 'Merge');
  await line('=== 0').waitFor();
  await line('Always.').waitFor();

  await window.clickRowMenu('Be strict', 'Undo Changes');
  await window.toast('Save typing.js').waitFor();
  await line('length == 0').waitFor();
  await window.run('Patchbay: Redo Changes');
  await window.pick('Which session', 'Be strict');
  await line('=== 0').click();
  await window.page.keyboard.press('ControlOrMeta+s');
  await onDisk('typing.js').toBe(
    CART.replace('let', 'var').replace('== 0', '=== 0').replace('cents.', 'cents. Always.'),
  );
});

it('opens a proposed edit from HRack as a diff, which closes once it is answered', async () => {
  const { window } = fixture;
  const { edit, write } = callsOn(1);
  const hrackTab = hrack.openTab({ folder: fixture.folder, name: 'Asker' });
  await window.row('Asker, Idle').waitFor();
  hrackTab.type(script(edit('asked.js', '== 0', '=== 0'), write('asked.js', 'gone\n'), END));
  await window.clickToast('wants to edit', 'Details');
  await tab(/Edit asked.js, proposed by “Asker”/).waitFor();
  await line('=== 0').waitFor();
  await editors().getByRole('button', { name: 'Allow' }).click();
  await window.clickToast('wants to write', 'Details');
  await line('gone').waitFor();
  await editors().getByRole('button', { name: 'Deny' }).click();
  await tab(/proposed by/).waitFor({ state: 'detached' });
  await window.row(/Asker, Stopped.*1 file \+1 −1/).waitFor();
  expect(bytesAt(at('asked.js'))).toBe(CART.replace('== 0', '=== 0'));
  await window.clickRowMenu('Asker', 'Undo Changes');
  await onDisk('asked.js').toBe(CART);
});
