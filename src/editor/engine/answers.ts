import type { EditorMethod, EditorParamsOf, EditorResultOf } from '../../protocol/engine.ts';
import { buffersWith, encodingOf } from '../changes/buffers.ts';
import type { TypingBases } from '../changes/typing-bases.ts';
import { saveFiles } from '../workspace/documents.ts';

type Answers = { [M in EditorMethod]: (params: EditorParamsOf<M>) => Promise<EditorResultOf<M>> };

/** What only a window knows of a file, or can do to it. */
export function answersWith(bases: TypingBases): Answers {
  const buffers = buffersWith(bases);
  return {
    'buffer.read': ({ path }) => buffers.read(path),
    'buffer.outdatedBase': ({ path }) => buffers.outdatedBase(path),
    'buffer.write': async ({ path, from, to }) => void (await buffers.write(path, from, to)),
    'file.encoding': ({ path }) => encodingOf(path),
    'files.save': ({ files }) => saveFiles(files, bases),
  };
}
