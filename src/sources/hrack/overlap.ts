import type { Part, Turn } from '../../model/turn.ts';
import { beginCall } from '../tool-call.ts';
import { isUnfinished, mayLackTools, textIn, toolsIn } from './parts.ts';
import type { Delta, Tool } from './protocol.ts';

// Deltas carry no turn id, so whether two accounts are of the same turn is told from what they hold.
// A `whole` is HRack's account of all since the last prompt. A delta is what one watch has not been told yet,
// which after a change of conversation in the tab is that conversation's entire history.

/** A turn with nothing but a prompt cannot be recognised, so it is taken up again only this soon. */
const RESUMABLE_FOR = 10 * 60_000;

export const NOTHING: Delta = { text: '', tools: [] };

export const isEmpty = ({ text, tools }: Delta): boolean => !text && tools.length === 0;

/** A request is about an open call, so one that comes alone is the running turn's. */
export const mayHoldHistory = ({ text, tools, truncated }: Delta): boolean =>
  text !== '' || truncated === true || tools.length > 1 || !tools.every(isUnfinished);

export const gathered = (first: Delta, second: Delta): Delta => ({
  text: first.text + second.text,
  tools: [...first.tools, ...second.tools],
  truncated: first.truncated || second.truncated,
});

export const without = (start: string, text: string): string =>
  text.startsWith(start) ? text.slice(start.length) : text;

const idsOf = (parts: readonly Part[], tools: readonly Tool[] = []) =>
  new Set([...toolsIn(parts).map(({ id }) => id), ...tools.map(({ callId }) => callId)]);

/** Calls come in the order in which they were made, so whatever follows one of a turn's own is not older. */
export function fromFirstKnown(
  tools: readonly Tool[],
  parts: readonly Part[],
  also?: readonly Tool[],
): Tool[] {
  const known = idsOf(parts, also);
  const first = tools.findIndex(({ callId }) => known.has(callId));
  return first < 0 ? [] : tools.slice(first);
}

/** Some providers number the calls of every conversation alike, so across turns an id alone proves nothing. */
export const isAmong = (parts: readonly Part[], { callId, name, input }: Tool): boolean =>
  toolsIn(parts).some((call) => call.id === callId && call.input === beginCall('', name, input).input);

const isCut = ({ text, truncated }: Delta) => truncated === true && text.includes('\n…\n');

/** False when HRack had moved on to a later turn by the time it gave `whole`. `held` is the turn so far. */
export function endsIn(held: readonly Part[], delta: Delta, whole: Delta): boolean {
  // HRack also gives nothing for a turn that has an open call.
  if (isEmpty(whole))
    return !delta.tools.some(isUnfinished) && fromFirstKnown(delta.tools, held).length === 0;
  const [first] = whole.tools;
  if (first) return mayLackTools(delta) || idsOf(held, delta.tools).has(first.callId);
  return isCut(whole) || isCut(delta) || (textIn(held) + delta.text).endsWith(whole.text);
}

/** What a delta tells of the time before the last prompt. */
export function before(delta: Delta, whole: Delta, held: readonly Part[]): Delta {
  const own = idsOf(held, whole.tools);
  const first = delta.tools.findIndex(({ callId }) => own.has(callId));
  return {
    text: delta.text.endsWith(whole.text) ? delta.text.slice(0, delta.text.length - whole.text.length) : '',
    tools: first >= 0 ? delta.tools.slice(0, first) : continues(held, delta) ? [] : delta.tools,
  };
}

/** What the turn of the last prompt has gained. Past its limits `whole` lacks the newest calls. */
export function gained(delta: Delta, whole: Delta, held: readonly Part[]): Delta {
  const inWhole = idsOf([], whole.tools);
  const later = continues(held, delta) ? delta.tools : fromFirstKnown(delta.tools, held, whole.tools);
  const ended = new Set(toolsIn(held).flatMap(({ id, status }) => (status === 'running' ? [] : id)));
  const tools = [
    ...whole.tools,
    ...(mayLackTools(whole) ? later.filter(({ callId }) => !inWhole.has(callId)) : []),
  ];
  const text = textIn(held);
  return {
    text: whole.text.startsWith(text) ? whole.text.slice(text.length) : without(text, delta.text),
    tools: tools.filter(({ callId }) => !ended.has(callId)),
    truncated: whole.truncated && delta.truncated,
  };
}

/** A replay of this turn's conversation would hold one of its calls, unless HRack cut it short. */
const continues = (held: readonly Part[], delta: Delta) =>
  toolsIn(held).length > 0 && !mayLackTools(delta) && fromFirstKnown(delta.tools, held).length === 0;

/** Whether a delta that starts at some turn's beginning tells of this turn, perhaps further along. */
export function resumes({ parts, prompt, startedAt }: Turn, whole: Delta): boolean {
  if (parts.length === 0) return prompt === undefined || Date.now() - startedAt < RESUMABLE_FOR;
  if (toolsIn(parts).length > 0) return fromFirstKnown(whole.tools, parts).length > 0;
  return whole.text.startsWith(textIn(parts));
}
