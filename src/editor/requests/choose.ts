import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { capitalize } from '../../common/text.ts';
import type { Request } from '../../model/request.ts';
import { askerOf, summaryOf } from '../../model/request-summary.ts';
import type { Store } from '../../model/store.ts';
import type { Target } from '../commands.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { notify } from '../ui/notifications.ts';
import { sayNoLongerWaiting } from './reply.ts';

/** The request that a button or row names; from the palette, the one that fits or that the user picks. */
export async function chooseRequest(
  store: Store,
  { requestId, sessionId, isLost }: Target,
  fits: (request: Request) => boolean,
): Promise<Request | undefined> {
  if (requestId) return store.request(requestId) ?? void sayNoLongerWaiting(store, sessionId);
  const fitting = store.requests.filter(fits);
  if (fitting.length === 0) return void notify('info', t`No such request is waiting for you.`);
  if (fitting.length === 1 && !isLost) return fitting[0];
  const items = fitting.map((request) => ({
    label: escapeUiText(capitalize(summaryOf(store, request).text)),
    description: escapeUiText(askerOf(store, request)),
    request,
  }));
  return (await vscode.window.showQuickPick(items, { title: t`Which request?`, matchOnDescription: true }))
    ?.request;
}
