import type { Part, Turn } from '../../core/turn.ts';
import { textIn, toolsIn } from './parts.ts';
import type { Delta } from './protocol.ts';

// Deltas carry no turn id, so whether two accounts are of the same turn is told from what they hold.

/** A turn with nothing but a prompt cannot be recognised, so it is taken up again only this soon. */
const RESUMABLE_FOR = 10 * 60_000;

export const NOTHING: Delta = { text: '', tools: [] };

export const isEmpty = ({ text, tools }: Delta): boolean => !text && tools.length === 0;

export const gathered = (first: Delta, second: Delta): Delta => ({
  text: first.text + second.text,
  tools: [...first.tools, ...second.tools],
  truncated: first.truncated || second.truncated,
});

/** False when `last` is a later turn than any in `both`. Text that HRack cut cannot be compared. */
export const endsWith = (both: Delta, last: Delta): boolean =>
  both.truncated === true || both.text.endsWith(last.text);

export const textBefore = (both: Delta, last: Delta): string =>
  both.text.endsWith(last.text) ? both.text.slice(0, both.text.length - last.text.length) : '';

/** Whether a delta that starts at some turn's beginning tells of this turn, perhaps further along. */
export function resumes({ parts, prompt, startedAt }: Turn, whole: Delta): boolean {
  if (parts.length === 0) return prompt === undefined || Date.now() - startedAt < RESUMABLE_FOR;
  const calls = toolsIn(parts);
  if (calls.length > 0) return calls.some((call) => whole.tools.some((tool) => tool.callId === call.id));
  return whole.text.startsWith(textIn(parts));
}

/** For a turn that is known to its end. Call ids are unique, but one text may merely begin like another. */
export const isAllOf = (parts: readonly Part[], whole: Delta): boolean =>
  toolsIn(parts).length > 0 || textIn(parts) === whole.text;
