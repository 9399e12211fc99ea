import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useEditor } from '../browser/fixture.ts';
import { callsOn } from '../rig/calls.ts';
import { bytesAt, putBytes } from '../unit/changes-fixture.ts';

const NUMBERED = Array.from({ length: 30 }, (_, index) => `line ${index + 1};\n`).join('');
const CRLF = '\xef\xbb\xbfone\r\ntwo\r\nthree';

describe.each([1, 2])('files in a folder without git, on OpenCode %i', (generation) => {
  const { read, edit } = callsOn(generation);
  const at = (name) => join(fixture.folder, name);
  const fixture = useEditor({ generation, settings: { 'files.autoSave': 'off' } }, ({ sandbox, model }) => {
    for (const [name, bytes] of Object.entries({
      'crlf.txt': CRLF,
      'long.txt': NUMBERED,
      'dirty.txt': NUMBERED,
    }))
      putBytes(at(name), bytes);
    // OpenCode gives its patch tool to models of this name only.
    const { provider } = JSON.parse(
      readFileSync(join(sandbox.home, '.config/opencode/opencode.json'), 'utf8'),
    );
    provider.local.models['gpt-5'] = provider.local.models.scripted;
    sandbox.useModel(model.url, { provider });
  });
  const editors = () => fixture.window.page.locator('.part.editor');

  it('line endings, false undo: an edit keeps CRLF and a BOM, and its undo gives back every byte', async () => {
    await fixture.window.delegate(
      'crlf.txt',
      fixture.scripted('Shout', read('crlf.txt'), edit('crlf.txt', 'two', 'TWO\nand')),
    );
    await fixture.window.toast('Done: “Shout”').waitFor();
    expect(bytesAt(at('crlf.txt'))).toBe(CRLF.replace('two', 'TWO\r\nand'));
    await fixture.window.clickToast('Done: “Shout”', 'Undo');
    await expect.poll(() => bytesAt(at('crlf.txt'))).toBe(CRLF);
  });

  it('destructive undo: the user’s later edits survive', async () => {
    await fixture.window.delegate(
      'long.txt',
      fixture.scripted('Second', read('long.txt'), edit('long.txt', 'line 2;', 'two;')),
    );
    await fixture.window.toast('Done: “Second”').waitFor();
    putBytes(at('long.txt'), bytesAt(at('long.txt')).replace('line 20', 'mine'));
    putBytes(at('add.js'), 'mine too\n');
    await fixture.window.clickToast('Done: “Second”', 'Undo');
    await expect.poll(() => bytesAt(at('long.txt'))).toBe(NUMBERED.replace('line 20', 'mine'));
    expect(bytesAt(at('add.js'))).toBe('mine too\n');
  });

  it('dirty buffer: typing before and during a run is kept, in a file and in an untitled editor', async () => {
    const { window, model } = fixture;
    const { keyboard } = window.page;
    await window.openFile('dirty.txt');
    await keyboard.insertText('before\n');
    const steps = [read('dirty.txt'), { holdUntil: 'typed', ...edit('dirty.txt', 'line 9;', 'nine;') }];
    await window.delegate('dirty.txt', fixture.scripted('Dirty', ...steps));
    await expect.poll(() => model.requests.at(-1).results.join()).toContain('before');
    await keyboard.press('ControlOrMeta+End');
    await keyboard.insertText('during\n');
    await editors().locator('.tab.dirty').waitFor();
    model.release('typed');
    await window.clickToast('unsaved typing', 'Merge');
    await editors().locator('.view-line', { hasText: 'nine;' }).waitFor();
    await window.run('File: Save');
    await expect
      .poll(() => bytesAt(at('dirty.txt')))
      .toBe(`before\n${NUMBERED.replace('line 9', 'nine')}during\n`);

    await window.run('File: New Untitled Text File');
    await editors().locator('.monaco-editor.focused[data-uri^=untitled]').waitFor();
    await keyboard.insertText('never saved');
    for (const key of ['a', 'k', 'Enter']) await keyboard.press(`ControlOrMeta+${key}`);
    await window.enter('Delegate', 'Untitled');
    await window.toast('Done: “Untitled”').waitFor();
    expect(model.requests.at(-1).prompt).toContain('never saved');
    await editors()
      .locator('.view-line', { hasText: /never.saved/ })
      .waitFor();
    await window.run('View: Revert and Close Editor');
  });

  it('a proposal for several files is allowed from its tab, which then closes', async () => {
    const { window } = fixture;
    await fixture.reloadWith({
      'patchbay.profiles': [{ name: 'default', model: 'local/gpt-5', access: 'ask' }],
    });
    const patchText =
      '*** Begin Patch\n*** Add File: a.txt\n+first\n*** Add File: b.txt\n+second\n*** End Patch';
    const patch = { tool: generation === 1 ? 'apply_patch' : 'patch', args: { patchText } };
    await window.delegate('add.js', fixture.scripted('Patch', patch));
    await window.clickToast('“Patch” wants to', 'Details');
    const tab = editors().getByRole('tab', { name: /Change set 1, proposed by “Patch”/ });
    await tab.waitFor();
    await editors().getByRole('button', { name: 'Allow' }).click();
    await tab.waitFor({ state: 'detached' });
    await expect.poll(() => bytesAt(at('b.txt'))).toBe('second\n');
  });
});
