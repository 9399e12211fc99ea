import assert from 'node:assert/strict';
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { Anchors, anchorAt } from '../../src/editor/delegate/anchors.ts';
import { codeAsSubject } from '../../src/editor/delegate/subject.ts';
import { delegateTool } from '../../src/editor/tasks/api.ts';
import { saveFiles } from '../../src/editor/workspace/documents.ts';
import { script } from '../rig/script.ts';

const [plain, wider] = vscode.workspace.workspaceFolders.map(({ uri }) => uri.fsPath);
const { token } = new vscode.CancellationTokenSource();

async function open(name, content) {
  writeFileSync(join(plain, name), content);
  return vscode.window.showTextDocument(vscode.Uri.file(join(plain, name)));
}

describe('delegated selections', () => {
  it('go into one prompt in the order of the file', async () => {
    const { document } = await open('several.txt', 'one\ntwo\nthree\n');
    const ranges = [new vscode.Range(2, 0, 2, 5), new vscode.Range(1, 0, 1, 0), new vscode.Range(0, 0, 0, 3)];
    const subject = await codeAsSubject(plain, document, ranges);
    assert.equal(subject.name, '2 selections of several.txt');
    assert.match(await subject.prompt('Go'), /^Go\n.*line 1:.*one.*line 3:.*three/s);
    await assert.rejects(codeAsSubject(plain, document, [ranges[1]]), /Select some code first/);
  });

  it('are sent as they are when the instruction is, or not at all once they are gone', async () => {
    const editor = await open('moving.txt', 'one\ntwo\n');
    const subject = await codeAsSubject(plain, editor.document, [new vscode.Range(1, 0, 1, 3)]);
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'a\nb\n'));
    assert.equal(subject.name, 'line 4 of moving.txt');
    assert.match(await subject.prompt('Go'), /moving.txt, line 4 .*\ntwo\n/s);
    await editor.edit((edit) => edit.delete(new vscode.Range(2, 0, 4, 0)));
    await assert.rejects(async () => subject.prompt('Go'), /no longer there/);
    await editor.document.save();
  });

  it('name their notebook and cell, which is saved for the agent', async () => {
    const file = join(plain, 'book.ipynb');
    const cells = ['a = 1', 'b = 2'].map((code) => ({
      cell_type: 'code',
      source: [code],
      metadata: {},
      outputs: [],
    }));
    writeFileSync(file, JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 2 }));
    const { document } = (await vscode.workspace.openNotebookDocument(vscode.Uri.file(file))).cellAt(1);
    const typing = new vscode.WorkspaceEdit();
    typing.insert(document.uri, new vscode.Position(0, 5), '3');
    await vscode.workspace.applyEdit(typing);
    const subject = await codeAsSubject(plain, document, [new vscode.Range(0, 0, 0, 6)]);
    assert.deepEqual([subject.name, subject.files], ['line 1 of book.ipynb, cell 2', [file]]);
    await saveFiles(subject.files, { isMerging: () => false });
    assert.match(readFileSync(file, 'utf8'), /b = 23/);
    assert.match(await subject.prompt('Go'), /in book.ipynb, cell 2 .*line 1.*b = 23/s);
  });

  it('are followed through typing and through edits on disk, until they are gone', async () => {
    const editor = await open('followed.txt', 'top\n\nmine\n\nbottom\n');
    const { document } = editor;
    const anchors = new Anchors({ write() {}, remove() {} });
    const current = async () => {
      const place = await anchors.locate('task');
      return place?.document.getText(place.range);
    };
    const rewriteOnDisk = async (text) => {
      writeFileSync(document.fileName, text);
      await vscode.commands.executeCommand('workbench.action.files.revert');
      assert.equal(document.getText(), text);
    };
    anchors.add('task', anchorAt(document, [new vscode.Range(2, 0, 3, 0)]));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'typed\n'));
    assert.equal(await current(), 'mine\n');
    await document.save();
    await rewriteOnDisk('TOP\n\nmine, and\nmore\n\nBOTTOM\n');
    assert.equal(await current(), 'mine, and\nmore\n');
    await rewriteOnDisk('something else');
    assert.equal(await current(), undefined);
    anchors.dispose();
  });
});

describe('a keybinding', () => {
  it('passes a preset and a profile, and no input opens', async () => {
    const settings = vscode.workspace.getConfiguration('patchbay');
    await settings.update('profiles', [{ name: 'other', model: 'local/other' }], true);
    const editor = await open('bound.txt', 'text');
    editor.selection = new vscode.Selection(0, 0, 0, 4);
    await vscode.commands.executeCommand('patchbay.delegate', { preset: 'explain', profile: 'other' });
    const records = globSync(`${process.env.PATCHBAY_HOME}/tasks/*/*.json`);
    const { title, runs, access } = JSON.parse(readFileSync(records[0], 'utf8'));
    assert.deepEqual([title, runs[0].model, access], ['Explain line 1 of bound.txt', 'local/other', 'read']);
  });
});

describe('another agent', () => {
  let api;
  before(async () => {
    api = await vscode.extensions.getExtension('patchbay.opencode-patchbay').activate();
  });
  const invoke = async (input) => (await delegateTool(api).invoke({ input }, token)).content[0].value;

  it('is offered the tool, and gets the answer or the failure', async () => {
    assert.ok(vscode.lm.tools.some(({ name }) => name === 'patchbay_delegate'));
    assert.equal(await invoke({ folder: 'plain', instruction: script({ text: 'Forty-two' }) }), 'Forty-two');
    const failing = { folder: plain, instruction: script({ status: 401, text: 'No key' }) };
    assert.match(await invoke(failing), /did not finish. Outcome: Failed.*No key/);
  });

  it('has the user confirm its instruction as plain text, at no more than the folder’s level', async () => {
    const input = { folder: 'narrower', access: 'opencode', instruction: '```\n[x](command:y)' };
    const { message } = (await delegateTool(api).prepareInvocation({ input }, token)).confirmationMessages;
    assert.match(message.value, /^It can only read\.(\n|\n {4}.*)+\n {4}\[x\]\(command:y\)$/);
  });

  it('can narrow access, and can cancel', async () => {
    const write = script({ tool: 'write', args: { filePath: 'no.txt', content: '' } });
    assert.equal((await api.delegate({ folder: wider, access: 'read', instruction: write })).outcome, 'done');
    assert.equal(existsSync(join(wider, 'no.txt')), false);
    const source = new vscode.CancellationTokenSource();
    const hanging = api.delegate({ folder: wider, instruction: script({ hang: true }) }, source.token);
    setImmediate(() => source.cancel());
    assert.equal((await hanging).outcome, 'stopped');
  });

  it('is told what is wrong with its request', async () => {
    const refusal = (request, message) =>
      assert.rejects(api.delegate({ instruction: 'Go', ...request }), message);
    await refusal({}, /must be one of this window’s folders/);
    await refusal({ folder: plain, model: 'a/b' }, /wrong in: model/);
    await refusal({ folder: plain, profile: 'none' }, /no profile “none”/);
    await refusal({ folder: plain, files: ['../wider'] }, /There is no .*wider inside/);
  });
});
