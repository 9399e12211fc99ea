import { join, relative, resolve } from 'node:path';
import { isGuarded, PATH_PERMISSIONS } from '../../../access/level-rules.ts';
import { t } from '../../../common/l10n.ts';
import { isInside } from '../../../common/paths.ts';
import type { PermissionRequest, Request, Subject } from '../../../model/request.ts';
import type { ToolCall } from '../../../model/turn.ts';
import { locate } from '../../../platform/real-path.ts';
import { subjectOf } from '../../tool-call.ts';
import { type PendingPermission, type PendingRequest, type SessionInfo, storeId } from '../server.ts';
import type { SessionMark } from '../session-mark.ts';

/** Why a level asks before a subagent starts, by each generation's name for that permission. */
const LAUNCH_NOTES = new Map([
  [
    'task',
    t`OpenCode 1.x does not hold a subagent to this session’s access level. It may edit files and run commands without asking.`,
  ],
  [
    'subagent',
    t`OpenCode 2.x gives a subagent this session’s access level in place of its own rules, which may be stricter.`,
  ],
]);

const RUNS_PATCHBAY = /(?:^|[\s/\\"'])patchbay(?:\.cmd)?["']? /;

/** A call is announced before the model has written its input. */
export const hasInput = (call: ToolCall | undefined): call is ToolCall =>
  Boolean(call && call.input !== '{}');

/** "Always" never covers the files that can widen an agent's access, or the command that answers requests. */
export const isGrantable = ({ permission, patterns, always }: PendingPermission): boolean =>
  always.length > 0 &&
  !patterns.some(permission === 'edit' ? isGuarded : (pattern) => RUNS_PATCHBAY.test(pattern));

export function requestOf(
  pending: PendingRequest,
  call: ToolCall | undefined,
  { folder, mark }: SessionInfo,
): Request {
  const ids = { id: storeId(pending.id), sessionId: storeId(pending.sessionId) };
  if (pending.kind === 'question') return { ...ids, kind: 'question', questions: pending.questions };
  const { subjects, doubt } = subjectsOf(pending, folder, call);
  return {
    ...ids,
    kind: 'permission',
    subjects,
    doubt,
    note:
      [noteOn(pending, call, mark), noteOnLinks(pending, subjects, folder)].filter(Boolean).join(' ') ||
      undefined,
    alwaysReach: isGrantable(pending) ? reachOf(pending) : undefined,
    takesReason: true,
  };
}

function subjectsOf(
  pending: PendingPermission,
  folder: string,
  call?: ToolCall,
): Pick<PermissionRequest, 'subjects' | 'doubt'> {
  const inFull = (subject: Subject) => ({ ...subject, target: resolve(folder, subject.target) });
  if (pending.subjects.length > 0)
    return { subjects: pending.permission === 'edit' ? pending.subjects.map(inFull) : pending.subjects };
  if (hasInput(call)) return { subjects: [subjectOf(call, folder)] };
  return {
    subjects: pending.patterns.map((target) => ({ verb: t`use ${pending.permission} on`, target })),
    doubt: t`OpenCode did not say which tool call this is for, so this may be only a part of it.`,
  };
}

/** A path that reads as inside the folder may lead to any other file. */
function noteOnLinks({ permission }: PendingPermission, subjects: readonly Subject[], folder: string) {
  if (!PATH_PERMISSIONS.includes(permission)) return undefined;
  const reached = subjects.flatMap(({ target }) => {
    const path = resolve(folder, target);
    if (!isInside(folder, path)) return [];
    const [unlinked, real] = [join(locate(folder, '.'), relative(folder, path)), locate(folder, path)];
    return real === unlinked ? [] : [real];
  });
  return reached.length > 0 ? t`A link leads from there to ${reached.join(', ')}` : undefined;
}

function noteOn(
  { permission, patterns }: PendingPermission,
  call?: ToolCall,
  mark?: SessionMark,
): string | undefined {
  if (permission === 'external_directory') return t`This reaches outside the folder: ${patterns.join(', ')}`;
  if (permission === 'doom_loop') return t`The agent has made the same call several times in a row.`;
  if (permission === 'edit' && patterns.some(isGuarded))
    return t`This file can run code or change what an agent may do.`;
  // A script's request, unlike a tool's, does not follow from the call's input.
  if (call?.name === 'execute') return t`The script asks for “${permission}”: ${patterns.join(', ')}`;
  if (call?.workdir) return t`It runs in ${call.workdir}`;
  return mark && mark.access !== 'opencode' ? LAUNCH_NOTES.get(permission) : undefined;
}

function reachOf({ permission, always }: PendingPermission): string {
  const patterns = always.map((pattern) => `“${pattern}”`).join(t` or `);
  const which = always.includes('*')
    ? t`every “${permission}” request`
    : t`every “${permission}” request that matches ${patterns}`;
  const reach = t`Allows ${which} in this session only, until Patchbay’s engine ends. Your deny rules still hold.`;
  return permission === 'edit' ? t`${reach} OpenCode’s configuration, .git and .vscode still ask.` : reach;
}
