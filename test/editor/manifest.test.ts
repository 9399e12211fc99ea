import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { projectSettings } from '../../src/editor/workspace/project-settings.ts';
import { settings } from '../../src/editor/workspace/settings.ts';
import { accessOf } from '../../src/model/profiles.ts';

const extension = vscode.extensions.getExtension('patchbay.opencode-patchbay');
const { contributes } = extension.packageJSON;

describe('the extension', () => {
  before(() => extension.activate());

  it('registers exactly the commands of its manifest', async () => {
    const isOurs = (id) => id.startsWith('patchbay.') && !id.startsWith('patchbay.sessions.');
    const declared = contributes.commands.map(({ command }) => command).sort();
    assert.deepEqual((await vscode.commands.getCommands()).filter(isOurs).sort(), declared);
  });

  it('lets a folder narrow the access level, never widen it', () => {
    const levels = vscode.workspace.workspaceFolders.map(({ name, uri }) => [
      name,
      accessOf(projectSettings(uri.fsPath)),
    ]);
    assert.deepEqual(Object.fromEntries(levels), { plain: 'edit', wider: 'edit', narrower: 'read' });
  });

  it('takes no program path from a workspace', () => {
    assert.match(settings.opencodePath(), /opencode-ai/);
    assert.equal(settings.hrackPath(), undefined);
  });

  it('diagnoses without giving away a secret', async () => {
    await vscode.commands.executeCommand('patchbay.diagnose');
    const report = vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'patchbay').getText();
    assert.match(report, /1\.19\.5/);
    assert.match(report, /narrower: access level read/);
    assert.doesNotMatch(report, /sk-scripted-secret/);
  });
});
