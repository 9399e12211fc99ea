import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Answer } from './answer.ts';
import { isActive, isOutcome, type Session, STATE_LABELS } from './session.ts';

/** Selected code, as the message box shows it. */
export interface Chip {
  readonly key: string;
  readonly label: string;
}

/** All that goes into one message. */
export interface MessageContent<Selection extends Chip = Chip> {
  readonly text: string;
  readonly selections: readonly Selection[];
  /** Pasted images, as files. */
  readonly images: readonly string[];
}

/** What the user has written for one session and not sent. */
export interface Draft<Selection extends Chip = Chip> extends MessageContent<Selection> {
  /** By request id, one for each question. */
  readonly answers: Readonly<Record<string, readonly Answer[]>>;
}

/**
 * What a page does to a draft. The draft's owner only ever puts text in front, when it gives a message back.
 * So places count from the end, and an edit that crosses such a change on its way still lands where it was made.
 */
export type DraftEdit =
  | { readonly kind: 'type'; readonly fromEnd: number; readonly removed: number; readonly inserted: string }
  /** `chips` are keys of selections and paths of images. */
  | { readonly kind: 'remove'; readonly chips: readonly string[] }
  /** Names all that was on screen, so that nothing else is sent. */
  | { readonly kind: 'send'; readonly text: string; readonly chips: readonly string[] }
  | { readonly kind: 'answer'; readonly requestId: string; readonly answers: readonly Answer[] };

export const chipsOf = ({ selections, images }: MessageContent): string[] => [
  ...selections.map(({ key }) => key),
  ...images,
];

/** The edit that turns one text into another. */
export function typing(before: string, after: string): DraftEdit {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const inserted = after.slice(head, after.length - tail);
  return { kind: 'type', fromEnd: tail, removed: before.length - head - tail, inserted };
}

export function applyEdit<D extends Draft>(draft: D, edit: DraftEdit): D {
  switch (edit.kind) {
    case 'type': {
      const end = Math.max(draft.text.length - edit.fromEnd, 0);
      const start = Math.max(end - edit.removed, 0);
      return { ...draft, text: draft.text.slice(0, start) + edit.inserted + draft.text.slice(end) };
    }
    case 'remove':
      return {
        ...draft,
        selections: draft.selections.filter(({ key }) => !edit.chips.includes(key)),
        images: draft.images.filter((image) => !edit.chips.includes(image)),
      };
    case 'send': {
      const text = draft.text.slice(0, Math.max(draft.text.length - edit.text.length, 0)).trimEnd();
      return applyEdit({ ...draft, text }, { kind: 'remove', chips: edit.chips });
    }
    case 'answer':
      return { ...draft, answers: { ...draft.answers, [edit.requestId]: edit.answers } };
  }
}

/** A page's copy of a draft: the owner's last word, with the page's edits that the owner has yet to see. */
export class DraftCopy {
  value: Draft = { text: '', selections: [], images: [], answers: {} };
  #unconfirmed: { number: number; edit: DraftEdit }[] = [];
  #lastNumber = 0;

  /** Returns the number under which the edit goes to the owner. */
  edit(edit: DraftEdit): number {
    this.#unconfirmed.push({ number: ++this.#lastNumber, edit });
    this.value = applyEdit(this.value, edit);
    return this.#lastNumber;
  }

  /** Takes the owner's draft, which holds this page's edits up to the number `applied`. */
  receive(draft: Draft, applied: number): void {
    this.#lastNumber = Math.max(this.#lastNumber, applied);
    this.#unconfirmed = this.#unconfirmed.filter(({ number }) => number > applied);
    this.value = this.#unconfirmed.reduce((value, { edit }) => applyEdit(value, edit), draft);
  }
}

/** Whether a message has to wait. An agent whose only work left is in the background takes one at once. */
export const holdsMessages = ({ state, can }: Session): boolean =>
  isActive(state) && !(can.includes('send') && can.includes('compose'));

/** A follow-up that has waited counts on the turn before it, and must not undo a Stop. */
export function requireFollowUpFits({ state }: Session): void {
  if (isOutcome(state) && state !== 'done')
    throw new UserError(t`Your follow-up was not sent: the turn before it ended as ${STATE_LABELS[state]}.`);
}
