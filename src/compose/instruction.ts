import type { Memory } from './stored-drafts.ts';

const KEY = 'unsent-instruction.v2';
/** It held the text alone. */
const FIRST_KEY = 'unsent-instruction.v1';

/** All that was set in the Delegate box and not sent. */
export interface UnsentInstruction {
  readonly text: string;
  readonly profile?: string;
  /** The id of a task to run after. */
  readonly after?: string;
}

export const loadInstruction = (memory: Memory): UnsentInstruction =>
  memory.get<UnsentInstruction>(KEY) ?? { text: memory.get<string>(FIRST_KEY) ?? '' };

export function saveInstruction(memory: Memory, instruction: UnsentInstruction | undefined): void {
  memory.update(KEY, instruction);
  if (memory.get(FIRST_KEY) !== undefined) memory.update(FIRST_KEY, undefined);
}
