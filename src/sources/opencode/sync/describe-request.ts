import { join, relative, resolve } from 'node:path';
import { isInside } from '../../../common/paths.ts';
import { t } from '../../../common/l10n.ts';
import type { PermissionRequest, Request, Subject } from '../../../model/request.ts';
import type { ToolCall } from '../../../model/turn.ts';
import { locate } from '../../../platform/real-path.ts';
import { subjectOf } from '../../tool-call.ts';
import { isGuarded, PATH_PERMISSIONS } from '../../../access/level-rules.ts';
import type { Mark } from '../session-mark.ts';
import { type Ask, type PermissionAsk, type SessionInfo, storeId } from '../server.ts';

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

/** A call is announced before the model has written its input. */
export const hasInput = (call: ToolCall | undefined): call is ToolCall =>
  Boolean(call && call.input !== '{}');

/** "Always" never covers the files that can widen an agent's access. */
export const isGrantable = ({ permission, patterns, always }: PermissionAsk): boolean =>
  always.length > 0 && !(permission === 'edit' && patterns.some(isGuarded));

export function requestOf(ask: Ask, call: ToolCall | undefined, { folder, mark }: SessionInfo): Request {
  const ids = { id: storeId(ask.id), sessionId: storeId(ask.sessionId) };
  if (ask.kind === 'question') return { ...ids, kind: 'question', questions: ask.questions };
  const { subjects, doubt } = subjectsOf(ask, folder, call);
  return {
    ...ids,
    kind: 'permission',
    subjects,
    doubt,
    note:
      [noteOn(ask, call, mark), noteOnLinks(ask, subjects, folder)].filter(Boolean).join(' ') || undefined,
    alwaysReach: isGrantable(ask) ? reachOf(ask) : undefined,
    takesReason: true,
  };
}

function subjectsOf(
  ask: PermissionAsk,
  folder: string,
  call?: ToolCall,
): Pick<PermissionRequest, 'subjects' | 'doubt'> {
  const inFull = (subject: Subject) => ({ ...subject, target: resolve(folder, subject.target) });
  if (ask.subjects.length > 0)
    return { subjects: ask.permission === 'edit' ? ask.subjects.map(inFull) : ask.subjects };
  if (hasInput(call)) return { subjects: [subjectOf(call, folder)] };
  return {
    subjects: ask.patterns.map((target) => ({ verb: t`use ${ask.permission} on`, target })),
    doubt: t`OpenCode did not say which tool call this is for, so this may be only a part of it.`,
  };
}

/** A path that reads as inside the folder may lead to any other file. */
function noteOnLinks({ permission }: PermissionAsk, subjects: readonly Subject[], folder: string) {
  if (!PATH_PERMISSIONS.includes(permission)) return undefined;
  const reached = subjects.flatMap(({ target }) => {
    const path = resolve(folder, target);
    if (!isInside(folder, path)) return [];
    const [unlinked, real] = [join(locate(folder, '.'), relative(folder, path)), locate(folder, path)];
    return real === unlinked ? [] : [real];
  });
  return reached.length > 0 ? t`A link leads from there to ${reached.join(', ')}` : undefined;
}

function noteOn({ permission, patterns }: PermissionAsk, call?: ToolCall, mark?: Mark): string | undefined {
  if (permission === 'external_directory') return t`This reaches outside the folder: ${patterns.join(', ')}`;
  if (permission === 'doom_loop') return t`The agent has made the same call several times in a row.`;
  if (permission === 'edit' && patterns.some(isGuarded))
    return t`This file can run code or change what an agent may do.`;
  // A script's request, unlike a tool's, does not follow from the call's input.
  if (call?.name === 'execute') return t`The script asks for “${permission}”: ${patterns.join(', ')}`;
  if (call?.workdir) return t`It runs in ${call.workdir}`;
  return mark && mark.access !== 'opencode' ? LAUNCH_NOTES.get(permission) : undefined;
}

function reachOf({ permission, always }: PermissionAsk): string {
  const patterns = always.map((pattern) => `“${pattern}”`).join(t` or `);
  const which = always.includes('*')
    ? t`every “${permission}” request`
    : t`every “${permission}” request that matches ${patterns}`;
  const reach = t`Allows ${which} in this session only, until this window reloads. Your deny rules still hold.`;
  return permission === 'edit' ? t`${reach} OpenCode’s configuration, .git and .vscode still ask.` : reach;
}
