import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import { capitalize, revealHidden } from '../../common/text.ts';
import type { Drafts } from '../../compose/drafts.ts';
import type { PermissionRequest, Request } from '../../model/request.ts';
import { askerOf, summaryOf } from '../../model/request-summary.ts';
import type { Review } from '../changes/index.ts';
import type { Panels } from '../panel/panels.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { askFromDraft } from './questions.ts';
import { pickWhilePending } from './quick-pick.ts';
import { sendReply } from './reply.ts';

/** What one row of a quick pick shows without cutting. */
const PICK_ROOM = 64;

export interface RequestParts {
  readonly engine: EngineClient;
  readonly drafts: Drafts;
  readonly panels: Panels;
  readonly review: Review;
}

export async function showRequest(parts: RequestParts, request: Request): Promise<void> {
  if (!(await parts.review.showProposal(request))) showCard(parts, request);
}

export function showCard({ engine, panels }: RequestParts, request: Request): void {
  const root = engine.store.rootOf(request.sessionId);
  if (root) panels.open(root).show({ type: 'show-request', requestId: request.id });
}

export const allow = ({ engine }: RequestParts, request: Request) =>
  sendReply(engine, request.id, { kind: 'allow' });

export const deny = ({ engine }: RequestParts, request: Request) =>
  sendReply(engine, request.id, { kind: 'deny' });

export async function denyWithReason({ engine }: RequestParts, request: Request): Promise<void> {
  const reason = await vscode.window.showInputBox({
    title: t`Deny with Reason`,
    prompt: t`The agent reads this and carries on.`,
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : t`Type a reason. To end the turn instead, use Deny.`),
  });
  if (reason !== undefined) await sendReply(engine, request.id, { kind: 'deny', reason: reason.trim() });
}

/** Takes a request of either kind through quick picks, with no need for the mouse. */
export async function answer(parts: RequestParts, request: Request): Promise<void> {
  if (request.kind === 'permission') return decide(parts, request);
  const reply = await askFromDraft(parts.engine.store, parts.drafts, request);
  if (reply === 'details') await showRequest(parts, request);
  else if (reply) await sendReply(parts.engine, request.id, reply);
}

async function decide(parts: RequestParts, request: PermissionRequest): Promise<void> {
  const { text, note, shortfall } = summaryOf(parts.engine.store, request, PICK_ROOM);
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
    parts.engine.store,
    request,
    (pick, finish) => {
      pick.title = revealHidden(t`${askerOf(parts.engine.store, request)} needs a permission`);
      pick.items = choices;
      pick.onDidAccept(() => finish(pick.selectedItems[0]));
    },
  );
  await choice?.run(parts, request);
}
