import { resolve } from 'node:path';
import type { FileEdit } from '../model/edit.ts';
import type { ToolCall } from '../model/turn.ts';
import { type Bytes, utf8 } from './bytes.ts';
import { applyReplacements } from './replacements.ts';
import type { PlacedCall } from './tool-calls.ts';

/** The text of the file that a call read, if its output shows all of it. */
export type TextReadBy = (call: ToolCall) => string | undefined;

/**
 * For each call, the text of the files that it edits, by the path that it gives, as far as the turn's earlier
 * calls show it. It is the last resort for a file that was overwritten unseen.
 */
export function textsBeforeEdits(
  calls: readonly PlacedCall[],
  textReadBy: TextReadBy,
): Map<ToolCall, Map<string, Bytes | undefined>> {
  const known = new Map<string, Bytes | undefined>();
  const found = new Map<ToolCall, Map<string, Bytes | undefined>>();
  for (const { call, session, turnId } of calls.filter(({ call }) => call.status === 'done')) {
    const keyOf = (path: string) => [session.id, turnId, resolve(session.folder, path)].join('\0');
    const read = textReadBy(call);
    if (read !== undefined) known.set(keyOf(call.subject), utf8(read));
    const { edits = [] } = call;
    found.set(call, new Map(edits.map(({ path }) => [path, known.get(keyOf(path))])));
    for (const edit of edits) known.set(keyOf(edit.path), textAfter(edit, known.get(keyOf(edit.path))));
  }
  return found;
}

function textAfter(edit: FileEdit, text: Bytes | undefined): Bytes | undefined {
  if (edit.kind === 'write') return utf8(edit.content);
  return edit.kind === 'update' && !edit.movedTo && text !== undefined
    ? applyReplacements(text, edit.replacements)
    : undefined;
}
