import { diffLines } from 'diff';

/** A stretch of a text, by offsets. The end is not part of it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface TextEdit extends Span {
  readonly text: string;
}

const MAX_CHANGED_LINES = 1000;

/**
 * Where a span of `before` is after these edits, which do not overlap one another. Undefined if it was
 * deleted, or if an edit runs across its edge so that nobody could say where it now begins or ends.
 */
export function moveSpan(span: Span, before: string, edits: readonly TextEdit[]): Span | undefined {
  const isAbove = ({ end }: Span) => end <= span.start;
  const isBelow = ({ start }: Span) => start >= span.end;
  const isWithin = ({ start, end }: Span) => start >= span.start && end <= span.end;
  const isClear = (edit: Span) => isAbove(edit) || isBelow(edit) || isWithin(edit);

  // A file that is read again from disk arrives as one edit, from its first change to its last.
  const fine = edits
    .flatMap((edit) => (isClear(edit) ? edit : byLines(before, edit)))
    .map((edit) => (isClear(edit) ? edit : trimmed(before, edit)));
  if (!fine.every(isClear)) return undefined;

  const growth = (of: TextEdit[]) =>
    of.reduce((sum, { start, end, text }) => sum + text.length - end + start, 0);
  const start = span.start + growth(fine.filter(isAbove));
  const end = span.end + growth(fine.filter((edit) => !isBelow(edit)));
  return end > start ? { start, end } : undefined;
}

function byLines(before: string, edit: TextEdit): TextEdit[] {
  const hunks = diffLines(before.slice(edit.start, edit.end), edit.text, {
    maxEditLength: MAX_CHANGED_LINES,
  });
  if (!hunks) return [edit];
  const edits: TextEdit[] = [];
  let at = edit.start;
  for (const { added, removed, value } of hunks) {
    const last = edits.at(-1);
    if (added && last?.end === at) edits[edits.length - 1] = { ...last, text: last.text + value };
    else if (added) edits.push({ start: at, end: at, text: value });
    else if (removed) edits.push({ start: at, end: at + value.length, text: '' });
    if (!added) at += value.length;
  }
  return edits;
}

function trimmed(before: string, { start, end, text }: TextEdit): TextEdit {
  const most = Math.min(end - start, text.length);
  let [head, tail] = [0, 0];
  while (head < most && before[start + head] === text[head]) head++;
  while (head + tail < most && before[end - 1 - tail] === text[text.length - 1 - tail]) tail++;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}
