import type { Chip } from '../model/draft.ts';
import type { CodeSelection } from './prompt.ts';

/** Enough to know a selection again. */
export interface Fingerprint {
  /** Its document and range. */
  readonly key: string;
  readonly document: string;
  /** A hash of its text. */
  readonly digest: string;
}

/** A selection with its text, so that it can be sent when its editor is long gone. */
export interface Selection extends Chip, Fingerprint {
  readonly code: CodeSelection | { readonly refusal: string };
  /** It mirrors the editor. One that came back with a message stays until it is removed or sent. */
  readonly isLive: boolean;
}

/** The editor beside the message box. */
export interface EditorState {
  readonly document?: string;
  readonly selection?: Selection;
  /** The user has just selected or deselected there, as opposed to an editor coming into sight. */
  readonly isUsersMove: boolean;
}

export interface Selections {
  readonly selections: readonly Selection[];
  /** Selections that were removed or sent, and are not offered again while they stay selected. */
  readonly spent: readonly Fingerprint[];
}

export const fingerprintOf = ({ key, document, digest }: Fingerprint): Fingerprint => ({
  key,
  document,
  digest,
});

/** An edit above a selection changes its range, and one inside changes its text. It is the same selection. */
const isSame = (a: Fingerprint, b: Fingerprint) =>
  a.key === b.key || (a.document === b.document && a.digest === b.digest);

/** A draft's selections, given the editor. Once a draft has text, only the user's own moves take one away. */
export function followEditor(
  { text, selections, spent }: Selections & { readonly text: string },
  { document, selection, isUsersMove }: EditorState,
): Selections {
  const isBegun = text.trim() !== '';
  const pinned = selections.filter(({ isLive }) => !isLive);
  if (!selection) {
    const isDeselected = (each: Fingerprint) => isUsersMove && each.document === document;
    return {
      selections: selections.filter((each) => !each.isLive || (isBegun && !isDeselected(each))),
      spent: spent.filter((each) => !isDeselected(each)),
    };
  }
  const held = selections.find((each) => isSame(each, selection));
  const isKept = isBegun && !isUsersMove;
  if (held) {
    const others = (each: Selection) => (each.isLive && !isKept ? [] : [each]);
    const renewed = { ...selection, isLive: held.isLive };
    return { selections: selections.flatMap((each) => (each === held ? [renewed] : others(each))), spent };
  }
  const spentElsewhere = spent.filter((each) => each.document !== document);
  if (spent.some((each) => isSame(each, selection)))
    return { selections: isKept ? selections : pinned, spent: [...spentElsewhere, fingerprintOf(selection)] };
  if (isKept && selections.length > 0) return { selections, spent };
  return { selections: [...pinned, selection], spent: spentElsewhere };
}
