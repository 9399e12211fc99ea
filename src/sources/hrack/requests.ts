import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Reply } from '../../model/reply.ts';
import type { PermissionRequest, Question, Request } from '../../model/request.ts';
import type { ToolAction, ToolCall } from '../../model/turn.ts';
import { subjectOf } from '../tool-call.ts';
import type { BridgePoller } from './bridge-poller.ts';
import { hasCode } from './errors.ts';
import { TAB_GONE } from './explanations.ts';
import { asAnswers } from './outgoing-text.ts';
import type { TurnLog } from './turn-log.ts';

/** HRack's own names for a request. */
export interface Address {
  readonly sessionId: string;
  readonly requestId: string;
}

/** The store's id for the OpenCode session that asks, which is the tab's own or a subagent's. */
export const askingSessionOf = (requestId = ''): string | undefined =>
  /^opencode:ses_[^:]+/.exec(requestId)?.[0];

const OUTSIDE = 'external_directory';
const ACTION_OF: Record<string, ToolAction> = { bash: 'command', edit: 'edit', read: 'read' };
const REACH: Record<string, string> = {
  bash: t`Also allows other commands that begin the same way ("echo one" allows every "echo …") without asking, until OpenCode restarts in this tab.`,
  edit: t`Allows edits to any file, not only this one, without asking, until OpenCode restarts in this tab.`,
  [OUTSIDE]: t`Allows reaching everything in that outside folder without asking, until OpenCode restarts in this tab.`,
};

/** HRack names only the kind of permission. What it is for has to be found among the unfinished calls. */
export function describePermission(
  permission: string,
  { calls, mayLackSome }: TurnLog['openCalls'],
  folder: string,
): Omit<PermissionRequest, 'id' | 'sessionId'> {
  const candidates = calls.filter((call) => mayAskFor(permission, call));
  const hasSubagent = calls.some((call) => call.action === 'subagent');
  const why = whyUnsure(candidates, hasSubagent, mayLackSome);
  const notes = [
    permission === OUTSIDE &&
      t`This is a request to reach outside the tab's folder. The call itself may ask next.`,
    permission === 'doom_loop' &&
      t`The agent is repeating one call. After a denial HRack takes no messages for this tab until a turn typed in HRack succeeds.`,
    calls.length > 1 && t`Denying also rejects every other request that waits in this tab.`,
  ];
  return {
    kind: 'permission',
    subjects: candidates.map((call) => subjectOf(call, folder)),
    doubt:
      why &&
      t`HRack says only that the permission is "${permission}", ${why}. The tab in HRack shows the request.`,
    note: notes.filter(Boolean).join(' ') || undefined,
    alwaysReach:
      REACH[permission] ??
      t`May allow every later "${permission}" request without asking, until OpenCode restarts in this tab.`,
    takesReason: false,
  };
}

function mayAskFor(permission: string, call: ToolCall): boolean {
  if (call.name === permission || call.action === ACTION_OF[permission]) return true;
  if (call.action === 'subagent' || call.action === 'question') return false;
  // A plugin's tool can ask for any permission, and these two are asked on behalf of any tool.
  return call.action === 'other' || permission === OUTSIDE || permission === 'doom_loop';
}

function whyUnsure(
  candidates: readonly ToolCall[],
  hasSubagent: boolean,
  mayLackSome: boolean,
): string | undefined {
  const [only, ...others] = candidates;
  if (hasSubagent) return t`and it may come from a subagent, whose calls HRack does not report`;
  if (mayLackSome) return t`and it left some calls of this turn out`;
  if (!only) return t`and it reported no call that fits`;
  if (others.length > 0) return t`not which of these ${candidates.length} calls it is for`;
  if (!only.subject) return t`and Patchbay cannot read what this call would do`;
  return undefined;
}

/** An event holds only the first question's heading. Resolves to nothing if they are answered by now. */
export async function fetchQuestions(
  bridge: BridgePoller,
  address: Address,
  heading: string,
): Promise<Question[] | undefined> {
  const listed = await bridge
    .call('session.questions', { sessionId: address.sessionId })
    .catch(() => undefined);
  const pending = listed?.questions.find(({ requestId }) => requestId === address.requestId);
  if (listed && !pending) return undefined;
  const questions = pending?.form?.questions ?? [];
  if (questions.length === 0) {
    const text = t`${heading} (HRack passed on only this heading. The tab in HRack shows the question.)`;
    return [{ header: heading, text, options: [], multiple: false }];
  }
  return questions.map(({ header, question, options, multiple = false }) => ({
    header,
    text: question,
    options,
    multiple,
  }));
}

/** Resolves to whether the request was still waiting. */
export async function sendReply(
  bridge: BridgePoller,
  address: Address,
  kind: Request['kind'],
  reply: Reply,
): Promise<boolean> {
  const call = () => {
    if (reply.kind === 'answer')
      return bridge.call('session.answer', { ...address, json: asAnswers(reply.answers) });
    if (reply.kind === 'deny')
      return bridge.call(kind === 'question' ? 'session.reject-question' : 'session.deny', address);
    return bridge.call('session.approve', { ...address, remember: reply.kind === 'always' });
  };
  try {
    return !(await call()).already;
  } catch (error) {
    throw hasCode(error, 'not-found') ? new UserError(TAB_GONE) : error;
  }
}
