import { clipMiddle } from '../../common/text.ts';
import type { TranscriptChange } from '../../model/transcript.ts';
import type { Part, TurnHead } from '../../model/turn.ts';
import { asPrinted } from './printout.ts';

const LIMIT = 12_000;
const MOST_RESULTS = 100;
const RESULT_LIMIT = 200;

const clipHead = <T extends TurnHead>(head: T): T => ({
  ...head,
  prompt: head.prompt && clipMiddle(head.prompt, LIMIT),
});

function clipPart(recorded: Part): Part {
  const part = asPrinted(recorded);
  if (part.kind !== 'tool') return part;
  const { subject, input, output, patch, edits, results } = part;
  return {
    ...part,
    subject: clipMiddle(subject, LIMIT),
    input: clipMiddle(input, LIMIT),
    output: clipMiddle(output, LIMIT),
    patch: patch && clipMiddle(patch, LIMIT),
    edits: edits?.map(({ path }) => ({ kind: 'cut', path })),
    results:
      output.length <= LIMIT
        ? results
        : results
            ?.slice(0, MOST_RESULTS)
            .map((result) => ({ ...result, text: result.text?.slice(0, RESULT_LIMIT) })),
  };
}

/** Long prompts and tool calls reach the page shortened, and open whole in an editor. Answers go in full. */
export function clipForPage(change: TranscriptChange): TranscriptChange {
  switch (change.type) {
    case 'reset':
    case 'page':
      return {
        ...change,
        turns: change.turns.map((turn) => ({ ...clipHead(turn), parts: turn.parts.map(clipPart) })),
      };
    case 'turn':
      return { ...change, head: clipHead(change.head) };
    case 'part':
      return { ...change, part: clipPart(change.part) };
    case 'append':
      return change;
  }
}
