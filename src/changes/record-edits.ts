import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { messageOf } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { FileEdit } from '../model/edit.ts';
import type { Part } from '../model/turn.ts';
import { fileNameOf } from '../platform/file-name.ts';
import { locate } from '../platform/real-path.ts';
import type { EditOrigin } from './encoding-repair.ts';
import type { FileSnapshot, FileSnapshotCache } from './file-snapshots.ts';
import { type EditRecord, inOrder, type Journal, qualityOf } from './journal.ts';
import { type Change, type Evidence, reconstructEdit } from './reconstruct-edit.ts';
import type { PlacedCall } from './tool-calls.ts';
import type { TextReadBy } from './transcript-texts.ts';
import { textsBeforeEdits } from './transcript-texts.ts';

/** Has the last word on a change before it is written down. */
type Correct = (change: Change, origin: Omit<EditOrigin, 'isLive'>) => Promise<Change>;

export const isFinishedEdit = (part: Part): boolean =>
  part.kind === 'tool' && part.action === 'edit' && part.status === 'done';

/** Writes down each edit of these calls that the journal lacks. */
export async function recordEdits(
  calls: readonly PlacedCall[],
  journal: Journal,
  { snapshots, textReadBy }: { snapshots: FileSnapshotCache; textReadBy: TextReadBy },
  correct: Correct,
): Promise<void> {
  const { edits: records } = await journal.history();
  const byCall = Map.groupBy(records, ({ key }) => key.slice(0, key.lastIndexOf('#')));
  const byMoment = Map.groupBy(records, ({ key, order }) => `${/([^/]+)#[^/]*$/.exec(key)?.[1]} ${order[1]}`);
  const byKey = new Map(records.map((held) => [held.key, held]));
  const finished = calls
    .filter(({ call }) => isFinishedEdit(call))
    .map((placed, index) => ({
      ...placed,
      order: [placed.turnStartedAt, placed.call.resultInfo?.endedAt ?? 0, index],
    }))
    .sort(inOrder);
  let texts: ReturnType<typeof textsBeforeEdits> | undefined;

  // Edits are recorded last to first: a file's content before one edit is also its content after the previous one.
  const foundNext = new Map<string, () => Promise<FileSnapshot[]>>();
  for (const { call, session, turnId, turnStartedAt, order } of finished.reverse()) {
    // Some providers give the calls of different turns the same id.
    const callKey = `${session.id}/${call.id}/${fileNameOf(call.input)}`;
    // A one-shot run's call comes again under other ids once its task is continued on a server.
    const earlier = byCall.has(callKey)
      ? undefined
      : byMoment.get(`${fileNameOf(call.input)} ${call.resultInfo?.endedAt}`);
    const twins = earlier?.filter(({ key }) => !key.startsWith(`${session.id}/`) && !session.parentId) ?? [];
    for (const twin of twins) if (twin.turnId !== turnId) await journal.putEdit({ ...twin, turnId });
    const held = byCall.get(callKey) ?? twins;
    const isSettled = twins.length > 0 || (held.length > 0 && isComplete(held));
    for (const [index, edit] of isSettled ? [] : [...(call.edits ?? []).entries()].reverse()) {
      const textInTranscript = () => {
        texts ??= textsBeforeEdits(calls, textReadBy);
        return texts.get(call)?.get(edit.path);
      };
      const evidence = { turnStartedAt, endedAt: call.resultInfo?.endedAt, textInTranscript };
      const changes = await reconstructIn(session.folder, edit, evidence, async (path) => [
        ...((await foundNext.get(path)?.()) ?? []),
        ...snapshots.look(path),
      ]);
      for (const [half, found] of changes.entries()) {
        const key = `${callKey}#${index}.${half}`;
        const rival = byKey.get(key);
        if (rival && qualityOf(rival) >= qualityOf(found)) continue;
        const rewrite = (change: Change) =>
          journal.addEdit(change, { key, turnId, order: [...order, index] });
        await rewrite(await correct(found, { session, rewrite }));
        if (found.before !== undefined) foundNext.set(found.path, async () => unseen(found.before ?? null));
      }
      await yieldToOthers();
    }
    for (const { path, before } of held)
      if (before !== undefined) foundNext.set(path, () => journal.content(before).then(unseen));
  }
}

/** Sections are recorded last to first. One that could not be recovered gets another try. */
const isComplete = (records: readonly EditRecord[]) =>
  records[0]?.order.at(-1) === 0 && records.every((held) => qualityOf(held) > 0);

const unseen = (content: FileSnapshot['content']): FileSnapshot[] => [{ content, lastSeenAt: 0 }];

/** Whatever goes wrong with one file is recorded as the reason why that file cannot be undone. */
async function reconstructIn(
  folder: string,
  edit: FileEdit,
  evidence: Omit<Evidence, 'versionsOf'>,
  versionsOf: (path: string) => Promise<FileSnapshot[]>,
): Promise<Change[]> {
  let path = edit.path || t`An unnamed file`;
  try {
    if (!edit.path) return reconstructEdit(edit, { ...evidence, versionsOf: () => [] });
    path = locate(folder, edit.path);
    const movedTo = edit.kind === 'update' && edit.movedTo ? locate(folder, edit.movedTo) : undefined;
    const versions = new Map<string, FileSnapshot[]>();
    for (const file of new Set([path, movedTo ?? path])) versions.set(file, await versionsOf(file));
    const located = edit.kind === 'update' ? { ...edit, path, movedTo } : { ...edit, path };
    return reconstructEdit(located, { ...evidence, versionsOf: (file) => versions.get(file) ?? [] });
  } catch (error) {
    return [{ path, after: edit.kind === 'delete' ? null : '', caveat: messageOf(error) }];
  }
}
