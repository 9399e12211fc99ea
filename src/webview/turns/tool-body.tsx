import type { ComponentChildren } from 'preact';
import { t } from '../../common/l10n.ts';
import { shortPath } from '../../common/paths.ts';
import type { SearchResult, ToolAction, ToolCall } from '../../model/turn.ts';
import { post } from '../connection.ts';
import { revealForCopying as reveal } from '../copying.ts';
import { FileLink } from '../file-link.tsx';
import { Icon, type IconName } from '../icon.tsx';
import { Patch } from '../patch.tsx';

/** From this many characters on, a call is easier to read in an editor. */
const LONG = 600;
const TODO_ICONS: Record<string, IconName> = {
  completed: 'done',
  in_progress: 'queued',
  cancelled: 'remove',
};

type Draw = (call: ToolCall, folder: string) => ComponentChildren;

const input = (text: string) => <pre class="input">{reveal(text)}</pre>;
const output = (text: string) => text && <pre>{reveal(text.trimEnd())}</pre>;
const plainly: Draw = (call) => [input(call.input), output(call.output)];
const resultFirst: Draw = (call, folder) => output(call.output) || plainly(call, folder);

/** How each kind of call is drawn once it is opened. Any other shows its input and output as they are. */
const BODIES: Partial<Record<ToolAction, Draw>> = {
  command: (call) => [input(`$ ${call.subject}`), output(call.output)],
  edit: (call, folder) =>
    call.patch
      ? [<Patch key="patch" patch={call.patch} />, call.status === 'failed' && output(call.output)]
      : plainly(call, folder),
  question: resultFirst,
  read: resultFirst,
  search: (call, folder) =>
    call.results ? (
      <pre>{call.results.map((result) => linkResult(result, folder))}</pre>
    ) : (
      resultFirst(call, folder)
    ),
  todo: (call, folder) =>
    call.todos ? (
      <ul class="todos">
        {call.todos.map(({ text, status }, index) => (
          <li key={index} aria-label={reveal(`${status}: ${text}`)}>
            <Icon name={TODO_ICONS[status] ?? 'idle'} />
            {reveal(text)}
          </li>
        ))}
      </ul>
    ) : (
      plainly(call, folder)
    ),
};

export function ToolBody({ turnId, call, folder }: { turnId: string; call: ToolCall; folder: string }) {
  return (
    <>
      {(BODIES[call.action] ?? plainly)(call, folder)}
      {call.input.length + call.output.length > LONG && (
        <div class="actions">
          <button
            type="button"
            class="link"
            onClick={() => post({ type: 'open-whole', turnId, partId: call.id })}
          >
            {t`Open whole call`}
          </button>
        </div>
      )}
    </>
  );
}

function linkResult({ text, path, line }: SearchResult, folder: string): ComponentChildren {
  const shown = reveal(text ?? shortPath(folder, path ?? ''));
  const link = path && (
    <FileLink path={path} line={line ?? 1}>
      {shown}
    </FileLink>
  );
  return [link || shown, '\n'];
}
