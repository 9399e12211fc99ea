import type { FileEdit } from '../model/edit.ts';
import type { Request } from '../model/request.ts';
import type { Store } from '../model/store.ts';
import { locate } from '../platform/real-path.ts';
import { asAgentReads, type Content, isBinary, utf8 } from './bytes.ts';
import { readVersion } from './disk.ts';
import { ReportedPatch } from './patch.ts';
import { applyReplacements } from './replacements.ts';

export interface ProposedFile {
  readonly path: string;
  readonly movedTo?: string;
  readonly before: Content;
  readonly after: Content;
}

/** The files as allowing a request would leave them. Undefined unless all that it asks for can be shown. */
export function proposalOf(store: Store, request: Request): ProposedFile[] | undefined {
  const folder = store.session(request.sessionId)?.folder;
  if (!folder || request.kind !== 'permission' || request.doubt) return undefined;
  try {
    if (request.subjects.some(({ edits }) => !edits)) return undefined;
    const edits = request.subjects.flatMap(({ edits = [] }) => edits);
    const files = edits.flatMap((edit) => propose(folder, edit) ?? []);
    return files.length > 0 && files.length === edits.length ? files : undefined;
  } catch {
    // The request's card shows whatever the source said, and needs no file for that.
    return undefined;
  }
}

function propose(folder: string, edit: FileEdit): ProposedFile | undefined {
  if (edit.kind === 'cut') return undefined;
  const path = locate(folder, edit.path);
  const before = readVersion(path).content;
  if (isBinary(before ?? '')) return undefined;
  if (edit.kind !== 'update')
    return { path, before, after: edit.kind === 'write' ? utf8(edit.content) : null };

  const text = asAgentReads(before ?? '');
  const patch = edit.patch === undefined ? undefined : new ReportedPatch(edit.patch);
  // A patch that adds a file starts from nothing, even if it will overwrite one.
  const after = patch
    ? (patch.turn(text, 'old') ?? patch.turn('', 'old'))
    : applyReplacements(text, edit.replacements);
  const movedTo = locate(folder, edit.movedTo ?? path);
  return after === undefined
    ? undefined
    : { path, before, after, movedTo: movedTo === path ? undefined : movedTo };
}
