import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { revealHidden } from '../../core/text.ts';
import { Icon } from '../icon.tsx';
import { highlight } from './highlight.ts';

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const block = useRef<HTMLDivElement>(null);
  const [hasBeenSeen, setSeen] = useState(false);
  const [isCopied, setCopied] = useState(false);
  const shown = useMemo(() => revealHidden(code), [code]);
  const markup = useMemo(() => hasBeenSeen && highlight(shown, language), [hasBeenSeen, shown, language]);

  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some((each) => each.isIntersecting) && setSeen(true),
    );
    if (block.current) observer.observe(block.current);
    return () => observer.disconnect();
  }, []);

  const copy = () => navigator.clipboard.writeText(code).then(() => setCopied(true));
  return (
    <div ref={block} class="code">
      {/* The highlighter escapes every character of the code. */}
      {markup ? <pre dangerouslySetInnerHTML={{ __html: markup }} /> : <pre>{shown}</pre>}
      <button
        type="button"
        class="square ghost"
        aria-label="Copy code"
        title="Copy"
        onClick={copy}
        onBlur={() => setCopied(false)}
      >
        <Icon name={isCopied ? 'done' : 'copy'} />
      </button>
    </div>
  );
}
