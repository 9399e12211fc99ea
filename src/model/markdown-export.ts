import { t } from '../common/l10n.ts';
import { excerpt, revealHidden } from '../common/text.ts';
import { type Session, STATE_LABELS } from './session.ts';
import type { Part, Turn } from './turn.ts';

const OPENING_FENCE = /^( *)(`{3,}(?!.*`)|~{3,}) *([\w#+.-]*)/s;
const LIVE_MARKUP = /<(?=[a-z/!?])|!(?=\[)|^ {0,3}\$(?=\$)/gi;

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

/**
 * No live markup is left outside a code block, and each block is moved to the margin. So nothing depends
 * on how a preview reads lists, links or backticks.
 */
function defused(markdown: string): string {
  const pieces: string[] = [];
  const lines = markdown.split(/\r\n?|\n/).values();
  for (const line of lines) {
    const [, indent = '', fence, language] = OPENING_FENCE.exec(line) ?? [];
    // Without an empty line, a link definition above it would take the fence for its address.
    if (fence && pieces.at(-1)) pieces.push('');
    pieces.push(fence ? fenced(codeUpTo(fence, indent, lines), language) : defusedLine(line));
  }
  return pieces.join('\n');
}

/** An answer may have been cut off before the closing fence. */
function codeUpTo(fence: string, indent: string, lines: Iterable<string>): string {
  const code: string[] = [];
  for (const line of lines) {
    const bare = line.trim();
    const isAtItsDepth = line.search(/\S/) < indent.length + 4;
    if (isAtItsDepth && bare.startsWith(fence) && !/[^`~]/.test(bare)) break;
    code.push(line.startsWith(indent) ? line.slice(indent.length) : line);
  }
  return code.join('\n');
}

const asEntity = (character: string) => (character === '<' ? '&lt;' : `&#${character.charCodeAt(0)};`);

/** Entities mean nothing between backticks, so code that needs them goes into a tag of its own. */
const defusedLine = (line: string): string =>
  line
    .split(/(`[^`]+`)/)
    .map((piece, index) =>
      index % 2 === 1 && piece.search(LIVE_MARKUP) >= 0
        ? `<code>${piece.slice(1, -1).replace(/[!$&*<[\\_|~]/g, asEntity)}</code>`
        : piece.replace(LIVE_MARKUP, (live) => live.replace(/\S/, asEntity)),
    )
    .join('');
