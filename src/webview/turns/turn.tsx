import { useMemo } from 'preact/hooks';
import { STATE_LABELS } from '../../core/session.ts';
import { revealHidden } from '../../core/text.ts';
import type { Part, Turn } from '../../core/turn.ts';
import { Icon } from '../icon.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { revisionOf, turns } from '../state.ts';
import { Fold } from './fold.tsx';
import { Prompt } from './prompt.tsx';
import { ToolCard } from './tool-card.tsx';

export function TurnView({ turn }: { turn: Turn }) {
  const { id, prompt, parts, outcome, reason } = turn;
  revisionOf(id).value;
  // The status line below the conversation already tells how the last turn ended.
  const showsEnding = outcome && outcome !== 'done' && turns.value.at(-1) !== turn;
  return (
    <article class="turn">
      {prompt !== undefined && <Prompt turnId={id} text={prompt} />}
      {parts.map((part, index) => (
        <PartView
          key={part.id}
          turnId={id}
          part={part}
          isOver={part.kind === 'tool' ? Boolean(outcome) : Boolean(outcome) || index < parts.length - 1}
        />
      ))}
      {showsEnding && (
        <p class={`status ${outcome}`}>
          <Icon name={outcome} />
          <span>
            <strong>{STATE_LABELS[outcome]}</strong> <span class="muted">{revealHidden(reason ?? '')}</span>
          </span>
        </p>
      )}
    </article>
  );
}

function PartView({ turnId, part, isOver }: { turnId: string; part: Part; isOver: boolean }) {
  return useMemo(() => {
    if (part.kind === 'tool') return <ToolCard turnId={turnId} call={part} isTurnOver={isOver} />;
    const markdown = () => <Markdown text={part.text} isComplete={isOver} />;
    if (part.kind === 'reasoning')
      return <Fold summary={<span class="muted">Reasoning</span>} body={markdown} />;
    return part.kind === 'text' ? markdown() : <p class="notice">{revealHidden(part.text)}</p>;
  }, [turnId, part, isOver]);
}
