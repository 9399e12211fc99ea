import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { capitalize, revealHidden } from '../../common/text.ts';
import type { PermissionRequest, Request } from '../../model/request.ts';
import type { Patchbay } from '../patchbay.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { askFromDraft } from './questions.ts';
import { pickWhilePending } from './quick-pick.ts';
import { askerOf, summaryOf } from './wording.ts';

/** What one row of a quick pick shows without cutting. */
const PICK_ROOM = 64;

export async function showRequest(patchbay: Patchbay, request: Request): Promise<void> {
  if (!(await patchbay.review.showProposal(request))) showCard(patchbay, request);
}

export function showCard({ store, panels }: Patchbay, request: Request): void {
  const root = store.rootOf(request.sessionId);
  if (root) panels.open(root).show({ type: 'show-request', requestId: request.id });
}

export const allow = ({ responder }: Patchbay, request: Request) =>
  responder.reply(request, { kind: 'allow' });

export const deny = ({ responder }: Patchbay, request: Request) => responder.reply(request, { kind: 'deny' });

export async function denyWithReason({ responder }: Patchbay, request: Request): Promise<void> {
  const reason = await vscode.window.showInputBox({
    title: t`Deny with Reason`,
    prompt: t`The agent reads this and carries on.`,
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : t`Type a reason. To end the turn instead, use Deny.`),
  });
  if (reason !== undefined) await responder.reply(request, { kind: 'deny', reason: reason.trim() });
}

/** Takes a request of either kind through quick picks, with no need for the mouse. */
export async function answer(patchbay: Patchbay, request: Request): Promise<void> {
  if (request.kind === 'permission') return decide(patchbay, request);
  const reply = await askFromDraft(patchbay, request);
  if (reply === 'details') await showRequest(patchbay, request);
  else if (reply) await patchbay.responder.reply(request, reply);
}

async function decide(patchbay: Patchbay, request: PermissionRequest): Promise<void> {
  const { text, note, shortfall } = summaryOf(patchbay.store, request, PICK_ROOM);
  const detail = escapeUiText(capitalize(text));
  const details = { label: `$(open-preview) ${t`Details`}`, run: showRequest };
  const choices = [
    shortfall
      ? { ...details, description: escapeUiText(shortfall), detail }
      : { label: `$(check) ${t`Allow`}`, description: escapeUiText(note ?? t`once`), detail, run: allow },
    { label: `$(close) ${t`Deny`}`, run: deny },
    ...(request.takesReason ? [{ label: `$(comment) ${t`Deny with reason…`}`, run: denyWithReason }] : []),
    ...(shortfall ? [] : [details]),
  ];
  type Choice = (typeof choices)[number];
  const choice = await pickWhilePending<Choice, Choice | undefined>(
    patchbay.store,
    request,
    (pick, finish) => {
      pick.title = revealHidden(t`${askerOf(patchbay.store, request)} needs a permission`);
      pick.items = choices;
      pick.onDidAccept(() => finish(pick.selectedItems[0]));
    },
  );
  await choice?.run(patchbay, request);
}
