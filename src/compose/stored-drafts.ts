import { NO_ANSWER } from '../model/answer.ts';
import type { Choice } from '../model/catalog.ts';
import type { Draft, MessageContent } from '../model/draft.ts';
import type { Selection, Selections } from './selections.ts';

const KEY = 'drafts.v2';
const FIRST_KEY = 'drafts.v1';
/** Every session that was sent a selection remembers it, and nobody tidies up after old sessions. */
const MAX_WITH_ONLY_SPENT = 50;

/** Storage that outlives the window, such as the editor's workspace state. */
export interface Memory {
  get<T>(key: string): T | undefined;
  update(key: string, value: unknown): unknown;
}

/** A message that has left the box and that the agent does not have yet. */
export interface Pending extends MessageContent<Selection> {
  readonly id: string;
  /** It waits for the agent to finish, and can still be taken back. */
  readonly isHeld: boolean;
}

/** All that the user has prepared for one session and its agent has not received. */
export interface Unsent extends Draft<Selection>, Selections {
  readonly sessionId: string;
  readonly choice: Choice;
  readonly sending: readonly Pending[];
}

interface FirstFormat extends Pick<Unsent, 'sessionId' | 'text' | 'images' | 'choice'> {
  readonly answers: Record<string, string[][]>;
  readonly sending: Omit<Pending, 'selections'>[];
}

export const emptyDraft = (sessionId: string): Unsent => ({
  sessionId,
  text: '',
  selections: [],
  spent: [],
  images: [],
  answers: {},
  choice: {},
  sending: [],
});

export function loadDrafts(memory: Memory): Unsent[] {
  const old = memory.get<FirstFormat[]>(FIRST_KEY);
  const drafts = [...(memory.get<Unsent[]>(KEY) ?? []), ...(old ?? []).map(fromFirstFormat)];
  if (old) {
    saveDrafts(memory, drafts);
    memory.update(FIRST_KEY, undefined);
  }
  return drafts;
}

export function saveDrafts(memory: Memory, drafts: readonly Unsent[]): void {
  const withOnlySpent = drafts
    .filter((draft) => !hasContent(draft) && draft.spent.length > 0)
    .map((draft) => ({ ...draft, selections: [] }));
  memory.update(KEY, [...withOnlySpent.slice(-MAX_WITH_ONLY_SPENT), ...drafts.filter(hasContent)]);
}

/** A live selection alone is no content: the editor offers it again. */
const hasContent = ({ text, selections, answers, images, choice, sending }: Unsent) =>
  text !== '' ||
  selections.some(({ isLive }) => !isLive) ||
  [answers, images, choice, sending].some((each) => Object.keys(each).length > 0);

const fromFirstFormat = ({ answers, sending, ...rest }: FirstFormat): Unsent => ({
  ...emptyDraft(rest.sessionId),
  ...rest,
  answers: Object.fromEntries(
    Object.entries(answers).map(([id, lists]) => [id, lists.map((ticked) => ({ ...NO_ANSWER, ticked }))]),
  ),
  sending: sending.map((message) => ({ ...message, selections: [] })),
});
