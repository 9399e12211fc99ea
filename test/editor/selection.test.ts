import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { mentionedFiles } from '../../src/compose/files.ts';
import { activeEditor, captureRange } from '../../src/editor/delegate/selection.ts';
import { saveForAgent } from '../../src/editor/workspace/documents.ts';
import { chooseFolder } from '../../src/editor/workspace/folders.ts';
import { textReader } from '../../src/editor/workspace/text-reader.ts';

const folder = vscode.workspace.workspaceFolders[1].uri.fsPath;

const captureSelection = ({ document, selection } = activeEditor()) => captureRange(document, selection);

async function select(name, content, ...range) {
  writeFileSync(join(folder, name), content);
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(join(folder, name)));
  editor.selection = new vscode.Selection(...range);
  return editor;
}

describe('a selection', () => {
  it('has its own folder, its lines, its text and only the diagnostics that overlap it', async () => {
    const { document } = await select('lines.txt', 'one\ntwo\nthree\nfour\n', 1, 0, 3, 0);
    const diagnostics = vscode.languages.createDiagnosticCollection();
    const onLine = (line) => new vscode.Diagnostic(new vscode.Range(line, 0, line, 3), `On ${line + 1}`);
    diagnostics.set(document.uri, [0, 2, 3].map(onLine));
    assert.equal(await chooseFolder(document.uri), folder);
    assert.deepEqual(captureSelection().describe(folder), {
      path: 'lines.txt',
      language: 'plaintext',
      firstLine: 2,
      lastLine: 3,
      text: 'two\nthree\n',
      isUnsaved: false,
      diagnostics: [{ line: 3, severity: 'error', message: 'On 3', source: undefined }],
    });
  });

  const SAVED_AS = {
    'no final newline': ['你好\né', '你好\né'],
    'a BOM and CRLF': ['\ufeff你好\r\né\r\n', '你好\r\né'],
    'UTF-16': [Buffer.from('\ufeff你好\né\n', 'utf16le'), '你好\né'],
  };
  for (const [form, [bytes, text]] of Object.entries(SAVED_AS)) {
    it(`reads the same from a file with ${form}`, async () => {
      await select(`${form}.txt`, bytes, 0, 0, 1, 1);
      assert.equal(captureSelection().describe(folder).text, text);
    });
  }

  it('puts unsaved typing on disk before an agent may edit the file', async () => {
    const editor = await select('dirty.txt', 'old', 0, 0, 0, 3);
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 3), ' and new'));
    await saveForAgent(editor.document);
    assert.equal(readFileSync(editor.document.fileName, 'utf8'), 'old and new');
  });

  it('has no path in an untitled editor', async () => {
    const editor = await vscode.window.showTextDocument(
      await vscode.workspace.openTextDocument({ content: 'note' }),
    );
    editor.selection = new vscode.Selection(0, 0, 0, 4);
    assert.equal(captureSelection().describe(folder).path, undefined);
  });
});

describe('a mentioned file', () => {
  const textOf = async (name) => `${(await mentionedFiles(folder, `@${name}`, textReader))[0].bytes}`;

  it('is read as the editor reads it, unsaved typing included', async () => {
    const editor = await select('wide.txt', Buffer.from('\ufeff你好', 'utf16le'), 0, 0, 0, 0);
    assert.equal(await textOf('wide.txt'), '你好');
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 2), '!'));
    assert.equal(await textOf('wide.txt'), '你好!');
    await editor.document.save();
  });

  it('is refused while the editor misreads it, and when it is binary', async () => {
    const file = join(folder, 'latin.txt');
    writeFileSync(file, 'café', 'latin1');
    await assert.rejects(textOf('latin.txt'), /latin.txt is not in the encoding/);
    await vscode.workspace.openTextDocument(vscode.Uri.file(file), { encoding: 'iso88591' });
    assert.equal(await textOf('latin.txt'), 'café');
    writeFileSync(join(folder, 'data.bin'), Buffer.from([0, 0, 1, 0, 2, 3]));
    await assert.rejects(textOf('data.bin'), /data.bin is neither text/);
  });
});
