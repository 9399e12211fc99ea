import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { chooseSession } from '../../src/editor/sessions/choose.ts';
import { SessionTree } from '../../src/editor/sessions/tree.ts';
import { Store } from '../../src/model/store.ts';
import { session } from '../unit/model-fixtures.ts';

describe('the tree', () => {
  it('redraws the row that changed and no other', async () => {
    const store = new Store();
    for (const id of ['a', 'b']) store.putSession(session(id, { state: 'working' }));
    const tree = new SessionTree({ store });
    const [, second] = tree.getChildren(tree.getChildren()[0]);
    const redrawn = new Promise((resolve) => tree.onDidChangeTreeData(resolve));
    store.putSession(session('a', { state: 'working', updatedAt: 99 }));
    store.putSession(session('b', { state: 'done' }));
    assert.equal(await redrawn, second);
    assert.equal(second.description, 'Done');
    tree.dispose();
  });

  it('never takes the only other session for a row that was lost in a redraw', async () => {
    const store = new Store();
    store.putSession(session('other'));
    const need = { to: 'be stopped', fits: () => true };
    assert.equal((await chooseSession(store, {}, need)).id, 'other');
    const choosing = chooseSession(store, { isLost: true }, need);
    const dismissing = setInterval(
      () => vscode.commands.executeCommand('workbench.action.closeQuickOpen'),
      20,
    );
    assert.equal(await choosing.finally(() => clearInterval(dismissing)), undefined);
  });
});
