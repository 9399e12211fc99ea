import { shortPath } from '../../core/folder.ts';
import { excerpt, revealHidden } from '../../core/text.ts';
import type { ToolAction, ToolCall } from '../../core/turn.ts';
import { post } from '../connection.ts';
import { FileLink } from '../file-link.tsx';
import { Icon } from '../icon.tsx';
import { Patch } from '../patch.tsx';
import { overview } from '../state.ts';
import { Fold } from './fold.tsx';

const LABELS: Record<Exclude<ToolAction, 'other'>, string> = {
  command: 'Run',
  edit: 'Edit',
  read: 'Read',
  search: 'Search',
  web: 'Web',
  subagent: 'Subagent',
  question: 'Question',
  todo: 'To-do list',
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal colours start with the escape character
const TERMINAL_COLOURS = /\u001b\[[\d;]*[mK]/g;

interface Props {
  turnId: string;
  call: ToolCall;
  isTurnOver: boolean;
}

export function ToolCard({ turnId, call, isTurnOver }: Props) {
  const { action, name, subject, status, exitCode, output, patch } = call;
  const state = status === 'running' ? (isTurnOver ? 'incomplete' : 'working') : exitCode ? 'failed' : status;
  const remark = {
    working: '',
    done: '',
    incomplete: 'no result',
    failed: exitCode ? `exit ${exitCode}` : 'failed',
  }[state];
  const shownSubject =
    action === 'command' ? subject : shortPath(overview.peek()?.session?.folder ?? '', subject);
  const hasSomethingToShow =
    (action === 'command' && output !== '') || (patch !== undefined && status === 'done');
  return (
    <Fold
      isOpenByDefault={hasSomethingToShow || status === 'failed'}
      summary={
        <>
          <Icon name={state} />
          <span>{action === 'other' ? revealHidden(name) : LABELS[action]}</span>
          <code>{revealHidden(excerpt(shownSubject, 200))}</code>
          {remark && <span class="muted">{remark}</span>}
        </>
      }
      body={() => <Body turnId={turnId} call={call} />}
    />
  );
}

function Body({ turnId, call }: Omit<Props, 'isTurnOver'>) {
  const { id, action, subject, input, output, patch, status, subagentId } = call;
  const isOnFile = (action === 'edit' || action === 'read') && subject && !subject.includes('\n');
  const shownInput = action === 'command' ? `$ ${subject}` : input;
  return (
    <>
      {patch ? <Patch patch={patch} /> : <pre class="input">{revealHidden(shownInput)}</pre>}
      {output && !(patch && status === 'done') && (
        <pre>{revealHidden(output.replace(TERMINAL_COLOURS, '').trimEnd())}</pre>
      )}
      <div class="actions">
        {isOnFile && <FileLink path={subject}>Open file</FileLink>}
        {subagentId && (
          <button
            type="button"
            class="link"
            onClick={() => post({ type: 'open-session', sessionId: subagentId })}
          >
            Open subagent
          </button>
        )}
        <button type="button" class="link" onClick={() => post({ type: 'open-whole', turnId, partId: id })}>
          Open in editor
        </button>
      </div>
    </>
  );
}
