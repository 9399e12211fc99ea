import { t } from './l10n.ts';
import { type Session, STATE_LABELS } from './session.ts';
import { excerpt, revealHidden } from './text.ts';
import type { Part, Turn } from './turn.ts';

const CODE_OR_LIVE_MARKUP =
  /^ {0,3}(`{3,}|~{3,})[^`\n]*\n.*?(?:^ {0,3}\1[`~]*\s*$|$(?!.))|`[^`\n]+`|(\\*)(<(?=[a-z/!])|!\[)/gims;

/** A code block that the text inside cannot close. */
export function fenced(text: string, language = ''): string {
  const longestRun = text.matchAll(/`+/g).reduce((longest, [run]) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}${language}\n${text}${text.endsWith('\n') ? '' : '\n'}${fence}`;
}

/** A session as a document. As in the turn view, its HTML is text and its images are links. */
export function exportSession({ title }: Session, turns: readonly Turn[]): string {
  const sections = turns.flatMap(({ prompt, parts, outcome, reason }) => [
    ...(prompt === undefined ? [] : [`## ${t`You`}`, fenced(prompt, 'text')]),
    `## ${t`Agent`}`,
    ...parts.flatMap(exportPart),
    ...(outcome && outcome !== 'done' ? [defused(`**${STATE_LABELS[outcome]}.** ${reason ?? ''}`)] : []),
  ]);
  return revealHidden(`${[`# ${defused(excerpt(title, 200))}`, ...sections].join('\n\n')}\n`);
}

function exportPart(part: Part): string[] {
  if (part.kind === 'reasoning') return [`**${t`Reasoning`}**`, fenced(part.text, 'text')];
  if (part.kind !== 'tool') return [defused(part.text)];
  const input = part.patch ? fenced(part.patch, 'diff') : fenced(part.input, 'json');
  const heading = defused(`**${part.name}**${part.status === 'failed' ? ` (${t`failed`})` : ''}`);
  return [heading, input, ...(part.output ? [fenced(part.output, 'text')] : [])];
}

function defused(markdown: string): string {
  return markdown.replace(CODE_OR_LIVE_MARKUP, (match, fence, _backslashes, opener) => {
    if (opener) return opener === '<' ? '&lt;' : '\\![';
    // An answer that was cut off inside a code block would swallow whatever follows it.
    const isClosed = !fence || match.trimEnd().slice(fence.length).endsWith(fence);
    return isClosed ? match : `${match}\n${fence}`;
  });
}
