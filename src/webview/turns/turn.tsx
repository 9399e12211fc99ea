import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { Hit } from '../../model/search.ts';
import type { Part, Turn } from '../../model/turn.ts';
import { TurnChanges } from '../changes/turn-changes.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { hitToShow, revisionOf } from '../state.ts';
import { TurnEnding } from './ending.tsx';
import { Fold } from './fold.tsx';
import { Prompt } from './prompt.tsx';
import { showHit } from './show-hit.ts';
import { ToolCard } from './tool-card.tsx';

export function TurnView({ turn }: { turn: Turn }) {
  const { id, prompt, parts, outcome } = turn;
  revisionOf(id).value;
  const hit = hitToShow.value?.turnId === id ? hitToShow.value : undefined;
  const hitIn = (partId?: string) => (hit?.partId === partId ? hit : undefined);
  return (
    <article class="turn">
      {prompt !== undefined && (
        <Findable hit={hitIn(undefined)}>
          <Prompt turn={turn} isWhole={Boolean(hitIn(undefined))} />
        </Findable>
      )}
      {parts.map((part, index) => (
        <PartView
          key={part.id}
          turnId={id}
          part={part}
          hit={hitIn(part.id)}
          isOver={Boolean(outcome) || (part.kind !== 'tool' && index < parts.length - 1)}
        />
      ))}
      <TurnChanges turnId={id} />
      <TurnEnding turn={turn} />
    </article>
  );
}

function Findable({ hit, children }: { hit?: Hit; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (hit && box.current) showHit(box.current, hit);
  }, [hit]);
  return <div ref={box}>{children}</div>;
}

function PartView({ turnId, part, hit, isOver }: { turnId: string; part: Part; hit?: Hit; isOver: boolean }) {
  return useMemo(() => {
    const markdown = () => part.kind !== 'tool' && <Markdown text={part.text} isComplete={isOver} />;
    return (
      <Findable hit={hit}>
        {part.kind === 'text' && markdown()}
        {part.kind === 'notice' &&
          part.text.split('\n').map((line, index) => (
            <p key={index} class="notice">
              {revealHidden(line)}
            </p>
          ))}
        {part.kind === 'reasoning' && (
          <Fold
            summary={<span class="muted">{t`Reasoning`}</span>}
            body={markdown}
            isOpenByDefault={Boolean(hit)}
          />
        )}
        {part.kind === 'tool' && (
          <ToolCard turnId={turnId} call={part} isTurnOver={isOver} hasHit={Boolean(hit)} />
        )}
      </Findable>
    );
  }, [turnId, part, hit, isOver]);
}
