import { batch, type Signal, signal } from '@preact/signals';
import { DraftCopy, type DraftEdit, typing } from '../model/draft.ts';
import type { Hit } from '../model/search.ts';
import { Transcript, type TranscriptChange } from '../model/transcript.ts';
import type { Turn } from '../model/turn.ts';
import type { Completion, Overview, ToPage } from '../protocol/page.ts';
import { keepForReload, post } from './connection.ts';

const draftCopy = new DraftCopy();

export const overview = signal<Overview>();
export const turns = signal<readonly Turn[]>([]);
export const hasOlder = signal(false);
export const draft = signal(draftCopy.value);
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

export function editDraft(edit: DraftEdit): void {
  post({ type: 'edit', number: draftCopy.edit(edit), edit });
  draft.value = draftCopy.value;
}

export const typeText = (text: string): void => editDraft(typing(draft.value.text, text));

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
        show(message.overview);
        apply(message.turns);
        break;
      case 'changes':
        if (message.sequence !== expected++) return post({ type: 'ready' });
        if (message.overview) show(message.overview);
        for (const change of message.changes) apply(change);
        break;
      case 'draft':
        draftCopy.receive(message.draft, message.applied);
        draft.value = draftCopy.value;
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
