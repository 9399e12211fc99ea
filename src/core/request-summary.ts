import { shortPath } from './folder.ts';
import type { Request, Subject } from './request.ts';
import { count, excerpt, revealHidden } from './text.ts';

export interface RequestSummary {
  /** Follows the session's name: "wants to run: npm test". */
  readonly text: string;
  readonly note?: string;
  /** Why one may not approve from this text alone. */
  readonly shortfall?: string;
}

/** A command is shown to the letter; only a path may lose the session's folder. */
export const targetOf = ({ verb, target }: Subject, folder: string): string =>
  verb === 'run' ? target : shortPath(folder, target);

/** A request in one line, for a place that has room for `limit` characters. */
export function summarize(request: Request, folder: string, limit: number): RequestSummary {
  if (request.kind === 'question') {
    const { questions } = request;
    const opening = questions.length === 1 ? 'asks' : `has ${count(questions.length, 'question')}`;
    return { text: `${opening}: ${excerpt(questions[0]?.text ?? '', limit)}` };
  }
  if (request.doubt || request.subjects.length === 0) {
    return { text: 'needs a permission', shortfall: request.doubt ?? 'It does not say for what.' };
  }
  const whole = request.subjects
    .map((subject) => `${subject.verb}: ${targetOf(subject, folder)}`)
    .join(', and ');
  // A line break would show as a space, which changes what a command means.
  const { note } = request;
  const fits =
    whole.length <= limit &&
    (note?.length ?? 0) <= limit &&
    !whole.includes('\n') &&
    revealHidden(whole).length <= limit;
  if (fits) return { text: `wants to ${whole}`, note };
  return {
    text: `wants to ${excerpt(whole, Math.min(limit, 80))}`,
    shortfall: 'It cannot be shown whole here.',
  };
}
