import * as vscode from 'vscode';
import type { Request } from '../../model/request.ts';
import type { Store } from '../../model/store.ts';

/** Shows a quick pick about a request and withdraws it when that request is settled elsewhere. */
export async function pickWhilePending<Item extends vscode.QuickPickItem, Result>(
  store: Store,
  request: Request,
  setUp: (pick: vscode.QuickPick<Item>, finish: (result: Result) => void) => void,
): Promise<Result | undefined> {
  const pick = vscode.window.createQuickPick<Item>();
  const { promise, resolve } = Promise.withResolvers<Result | undefined>();
  const watching = store.onRequests(() => store.request(request.id) || resolve(undefined));
  pick.ignoreFocusOut = true;
  pick.onDidHide(() => resolve(undefined));
  setUp(pick, resolve);
  pick.show();
  try {
    return await promise;
  } finally {
    watching.dispose();
    pick.dispose();
  }
}
