import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { isTask } from '../../model/session.ts';
import { post } from '../connection.ts';
import { revealForCopying } from '../copying.ts';
import { Icon, type IconName } from '../icon.tsx';
import { overview } from '../state.ts';
import { watchNearness } from '../turns/near-viewport.tsx';
import { highlight } from './highlight.ts';
import { LongText } from './long-text.tsx';

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const block = useRef<HTMLDivElement>(null);
  const [hasBeenSeen, setSeen] = useState(false);
  const [isCopied, setCopied] = useState(false);
  const shown = useMemo(() => revealForCopying(code), [code]);
  const markup = useMemo(() => hasBeenSeen && highlight(shown, language), [hasBeenSeen, shown, language]);

  useEffect(() => {
    if (block.current && !hasBeenSeen) return watchNearness(block.current, setSeen);
  }, [hasBeenSeen]);

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(code);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  const place = (at: 'cursor' | 'task') => () => post({ type: 'place-code', code, at });
  return (
    <div ref={block} class="code" dir="ltr">
      {/* The highlighter escapes every character of the code. */}
      {markup ? <pre dangerouslySetInnerHTML={{ __html: markup }} /> : <LongText text={shown} />}
      <div class="actions">
        <Action label={t`Copy code`} icon={isCopied ? 'done' : 'copy'} run={copy} />
        <Action label={t`Insert at the cursor`} icon="insert" run={place('cursor')} />
        {isTask(overview.peek()?.session) && (
          <Action label={t`Apply to the delegated selection`} icon="apply" run={place('task')} />
        )}
      </div>
    </div>
  );
}

function Action({ label, icon, run }: { label: string; icon: IconName; run(): unknown }) {
  return (
    <button type="button" class="square ghost" aria-label={label} title={label} onClick={run}>
      <Icon name={icon} />
    </button>
  );
}
