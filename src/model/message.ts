import type { Choice } from './catalog.ts';

/** A file as a model can take it: UTF-8 text, an image or a PDF. */
export interface AttachedFile {
  /** What the model and the transcript call it. */
  readonly name: string;
  readonly mime: string;
  readonly bytes: Uint8Array;
}

/** What goes with a message to a session that can `compose`. Others get the text alone. */
export interface Extras extends Choice {
  readonly files?: readonly AttachedFile[];
  /** Runs this command of the catalog with the text as its arguments. Text alone never runs one. */
  readonly command?: string;
}

/** Of a task's prompt, with the code that it quotes. */
export const MAX_PROMPT_MB = 4;

/** Of all the files of one message. */
export const MAX_ATTACHED_MB = 80;
