import { batch, type Signal, signal } from '@preact/signals';
import type { Hit } from '../core/search.ts';
import { Transcript, type TranscriptChange } from '../core/transcript.ts';
import type { Turn } from '../core/turn.ts';
import { keepForReload, post } from './connection.ts';
import type { Completion, Draft, Overview, ToPage } from './messages.ts';

export const overview = signal<Overview>();
export const turns = signal<readonly Turn[]>([]);
export const hasOlder = signal(false);
export const draft = signal<Draft>({ text: '', answers: {} });
export const completions = signal<{ word: string; items: readonly Completion[] }>();
/** Sending a message takes the reader to the end, where it appears. */
export const messagesSent = signal(0);
export const hitToShow = signal<Hit>();
export const requestToShow = signal<{ id: string }>();

let transcript = new Transcript();
let expected = 0;
const revisions = new Map<string, Signal<number>>();

/** A turn's parts change in place. Reading its revision redraws that turn alone when they do. */
export function revisionOf(turnId: string): Signal<number> {
  const revision = revisions.get(turnId) ?? signal(0);
  revisions.set(turnId, revision);
  return revision;
}

export function editDraft(edit: Partial<Draft>): void {
  const { text, answers } = { ...draft.value, ...edit };
  const isPending = ([id]: [string, unknown]) =>
    overview.value?.requests.some((request) => request.id === id);
  draft.value = { text, answers: Object.fromEntries(Object.entries(answers).filter(isPending)) };
  post({ type: 'draft', draft: draft.value });
}

export function askForCompletions(word: string): void {
  completions.value = { word, items: [] };
  post({ type: 'complete', word });
}

export function receive(message: ToPage): void {
  batch(() => {
    switch (message.type) {
      case 'snapshot':
        transcript = new Transcript();
        expected = message.sequence + 1;
        // After the first snapshot the page has the newer draft: the user may be typing.
        if (!overview.value?.session)
          draft.value = { text: message.draft.text, answers: message.draft.answers };
        show(message.overview);
        apply(message.turns);
        break;
      case 'changes':
        if (message.sequence !== expected++) return post({ type: 'ready' });
        if (message.overview) show(message.overview);
        for (const change of message.changes) apply(change);
        break;
      case 'returned':
        editDraft({ text: [message.text, draft.value.text].filter(Boolean).join('\n\n') });
        break;
      case 'completions':
        // Answers overtake each other while the user types.
        if (message.word === completions.value?.word) completions.value = message;
        break;
      case 'show-hit':
        hitToShow.value = message.hit;
        break;
      case 'show-request':
        requestToShow.value = { id: message.requestId };
        break;
    }
  });
}

function show(next: Overview): void {
  overview.value = next;
  if (next.session) keepForReload({ sessionId: next.session.id });
}

function apply(change: TranscriptChange): void {
  transcript.apply(change);
  if ('turnId' in change) {
    revisionOf(change.turnId).value++;
  } else {
    turns.value = [...transcript.turns];
    hasOlder.value = transcript.hasOlder;
  }
}
