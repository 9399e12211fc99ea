import type { Replacement } from '../model/edit.ts';
import { type Bytes, endedLike, utf8 } from './bytes.ts';

/** Undefined if a text to replace is missing, or is there more often than the agent meant. */
export function applyReplacements(file: Bytes, replacements: readonly Replacement[]): Bytes | undefined {
  let result = file;
  for (const { oldText, newText, isEverywhere } of replacements) {
    const pieces = oldText ? result.split(endedLike(file, utf8(oldText))) : [];
    if (pieces.length < 2 || (pieces.length > 2 && !isEverywhere)) return undefined;
    result = pieces.join(endedLike(file, utf8(newText)));
  }
  return result;
}

/** The way back is never "everywhere": some of the new text may have been there before. */
export const revertReplacements = (file: Bytes, replacements: readonly Replacement[]): Bytes | undefined =>
  applyReplacements(
    file,
    replacements.map(({ oldText, newText }) => ({ oldText: newText, newText: oldText })).reverse(),
  );
