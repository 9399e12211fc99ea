import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { Turn } from '../../model/turn.ts';
import { post } from '../connection.ts';
import { CodeBlock } from '../markdown/code-block.tsx';

const MAX_LINES = 14;
const MAX_CHARACTERS = 1500;
const FENCED =
  /^(?<before>.*?)\n(?<fence>`{3,})(?<language>\S*)\n(?<code>.*?)(?:\n\k<fence>(?:\n+(?<after>.*))?)?$/s;

/** Shown as it was typed, not as Markdown. Only a selection's fence is drawn as the code that it holds. */
export function Prompt({ turn, isWhole }: { turn: Turn; isWhole: boolean }) {
  const { id: turnId, prompt: text = '', attachments = [] } = turn;
  const start = (isWhole ? text : text.slice(0, MAX_CHARACTERS).split('\n', MAX_LINES).join('\n')).trimEnd();
  const { before = start, language = '', code, after } = FENCED.exec(start)?.groups ?? {};
  return (
    <div class="prompt">
      <pre>{revealHidden(before)}</pre>
      {code && <CodeBlock code={code} language={language} />}
      {after && <pre>{revealHidden(after)}</pre>}
      {attachments.length > 0 && <p class="muted">{t`With ${revealHidden(attachments.join(', '))}`}</p>}
      {start.length < text.trimEnd().length && (
        <button type="button" class="link" onClick={() => post({ type: 'open-whole', turnId })}>
          {t`… Open whole message`}
        </button>
      )}
    </div>
  );
}
