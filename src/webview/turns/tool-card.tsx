import { t } from '../../common/l10n.ts';
import { shortPath } from '../../common/paths.ts';
import { excerpt, revealHidden } from '../../common/text.ts';
import type { ToolAction, ToolCall } from '../../model/turn.ts';
import { post } from '../connection.ts';
import { FileLink } from '../file-link.tsx';
import { Icon } from '../icon.tsx';
import { overview } from '../state.ts';
import { Fold } from './fold.tsx';
import { ToolBody } from './tool-body.tsx';

const LABELS: Record<Exclude<ToolAction, 'other'>, string> = {
  command: t`Run`,
  edit: t`Edit`,
  read: t`Read`,
  search: t`Search`,
  web: t`Web`,
  subagent: t`Subagent`,
  question: t`Ask`,
  todo: t`To-do list`,
};

interface Props {
  turnId: string;
  call: ToolCall;
  isTurnOver: boolean;
  hasHit: boolean;
}

export function ToolCard({ turnId, call, isTurnOver, hasHit }: Props) {
  const { action, name, status, exitCode, output, patch, todos } = call;
  const folder = overview.peek()?.session?.folder ?? '';
  const state = status === 'running' ? (isTurnOver ? 'incomplete' : 'working') : exitCode ? 'failed' : status;
  const remarks = {
    working: '',
    done: '',
    incomplete: t`no result`,
    failed: exitCode ? t`exit ${exitCode}` : t`failed`,
  };
  const shownSubject = revealHidden(excerpt(subjectOf(call, folder), 200));
  const link = linkTo(call, shownSubject);
  const isWorthOpening = (action === 'command' && output) || (patch && status === 'done') || todos;
  return (
    <Fold
      isOpenByDefault={Boolean(isWorthOpening) || status === 'failed' || hasHit}
      summary={
        <>
          <Icon name={state} />
          <span>{action === 'other' ? revealHidden(name) : LABELS[action]}</span>
          {!link && shownSubject && <code>{shownSubject}</code>}
          {remarks[state] && <span class="muted">{remarks[state]}</span>}
        </>
      }
      beside={link}
      body={() => <ToolBody turnId={turnId} call={call} folder={folder} />}
    />
  );
}

function subjectOf({ action, subject, edits }: ToolCall, folder: string): string {
  if (action === 'command') return subject;
  return (edits?.length ? edits.map(({ path }) => path) : [subject])
    .map((path) => shortPath(folder, path))
    .join(', ');
}

function linkTo({ action, subject, subagentId, patch }: ToolCall, label: string) {
  if (subagentId) {
    return (
      <button
        type="button"
        class="link"
        onClick={() => post({ type: 'open-session', sessionId: subagentId })}
      >
        {label}
      </button>
    );
  }
  if ((action !== 'edit' && action !== 'read') || !subject || subject.includes('\n')) return undefined;
  const firstHunk = /^@@ -\S+ \+(\d+)/m.exec(patch ?? '')?.[1];
  return (
    <FileLink path={subject} line={Number(firstHunk ?? 1)}>
      {label}
    </FileLink>
  );
}
