import { UserError } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { FileEdit } from '../model/edit.ts';
import {
  asAgentReads,
  type Bytes,
  type Content,
  REPLACEMENT,
  toBuffer,
  utf8,
  withLf,
  withoutBom,
} from './bytes.ts';
import { type FileSnapshot, isUnsettled } from './file-snapshots.ts';
import { ReportedPatch } from './patch.ts';
import { applyReplacements, revertReplacements } from './replacements.ts';

/** One edit to one file, byte for byte. */
export interface Change {
  readonly path: string;
  /** Absent where nobody knows. `caveat` then says why. */
  readonly before?: Content;
  readonly after: Content;
  readonly mode?: number;
  /** What may differ from the real `before`. */
  readonly caveat?: string;
  /** The file whose content this one took over. */
  readonly movedFrom?: string;
}

export interface Evidence {
  /** What a file is known to have held, oldest first. */
  versionsOf(path: string): readonly FileSnapshot[];
  readonly turnStartedAt: number;
  /** When the call ended, if its source says. */
  readonly endedAt?: number;
  /** The text of the file as the turn's earlier calls show it, if they show all of it. */
  textInTranscript(): Bytes | undefined;
}

type Edit<Kind> = Extract<FileEdit, { kind: Kind }>;
type Present = FileSnapshot & { readonly content: Bytes };

const unseen = (consequence: string) =>
  t`Patchbay did not see the file before the agent changed it. ${consequence}`;

export const BYTES_LOST = unseen(t`Bytes that were not UTF-8 are lost.`);

/** Works out what an edit did, from what its call tells and what was seen. Fails with a Problem. */
export function reconstructEdit(edit: FileEdit, evidence: Evidence): Change[] {
  switch (edit.kind) {
    case 'write':
      return [recoverWrite(edit, evidence)];
    case 'update':
      return recoverUpdate(edit, evidence);
    case 'delete':
      return [recoverDelete(edit, evidence)];
    case 'cut':
      throw new UserError(t`The record of this edit was cut short because of its size.`);
  }
}

const newestFirst = (versions: readonly FileSnapshot[]): Present[] =>
  versions.filter((version): version is Present => version.content !== null).reverse();

/** Whether a version was written by the time that the call ended. Only file times have fractions. */
const isUpTo = ({ endedAt = Number.NaN }: Evidence, { changedAt = Number.NaN }: FileSnapshot) =>
  Math.floor(changedAt) <= endedAt;

/** What the call left behind, a formatter's work included: seen after its end and untouched since. */
const leftBy = (evidence: Evidence, versions: readonly FileSnapshot[]) =>
  newestFirst(versions).find(
    (version) => isUpTo(evidence, version) && version.lastSeenAt >= (evidence.endedAt ?? 0),
  );

function recoverWrite({ path, content, isNewFile }: Edit<'write'>, evidence: Evidence): Change {
  const versions = evidence.versionsOf(path);
  const text = withoutBom(utf8(content));
  const isAsWritten = (version: FileSnapshot) =>
    version.content !== null && withoutBom(version.content) === text;
  const written = leftBy(evidence, versions) ?? versions.findLast(isAsWritten);
  const after = written?.content ?? utf8(content);
  if (isNewFile) return { path, before: null, after };

  const earlier = (written ? versions.slice(0, versions.indexOf(written)) : []).filter(
    (version, index) => !isUnderWay(text, version, versions[index - 1], evidence),
  );
  // The file may have been seen between the write and a formatter.
  const replaced = earlier.findLast((version) => version.content === after || !isAsWritten(version));
  const isCredible = replaced?.content !== null || isNewFile === undefined;
  if (replaced && isCredible && replaced.lastSeenAt >= evidence.turnStartedAt)
    return { path, before: replaced.content, after, mode: replaced.mode };
  const read = evidence.textInTranscript();
  if (read !== undefined) {
    const caveat = unseen(
      t`Its text is what the agent read, so line endings and a byte order mark may differ.`,
    );
    return { path, before: read, after, caveat };
  }
  // The patch tool says "added" of a file that it overwrites, and HRack says nothing.
  if (isNewFile === undefined && (written?.bornAt ?? 0) >= evidence.turnStartedAt)
    return { path, before: null, after, caveat: unseen(t`Its creation time says that it is new.`) };
  return { path, after, caveat: unseen(t`Its old text is recorded nowhere.`) };
}

/**
 * Whether a version is this very write, caught half done: OpenCode writes over the old bytes, and only then
 * gives the file its new length. A source that gives no times tells of a call too late for that.
 */
function isUnderWay(
  text: Bytes,
  version: FileSnapshot,
  previous: FileSnapshot | undefined,
  evidence: Evidence,
): boolean {
  const isInTurn = Math.floor(version.changedAt ?? 0) > evidence.turnStartedAt;
  if (evidence.endedAt === undefined || !isInTurn || !isUnsettled(version) || version.content === null)
    return false;
  const seen = withoutBom(version.content);
  const old = withoutBom(previous?.content ?? seen);
  return seen === text || seen === text.slice(0, old.length) + old.slice(text.length);
}

function recoverDelete({ path, patch }: Edit<'delete'>, evidence: Evidence): Change {
  const reported = patch === undefined ? undefined : new ReportedPatch(patch);
  const seen = newestFirst(evidence.versionsOf(path)).find(({ content, lastSeenAt }) =>
    content && reported ? reported.explains(content, '') : lastSeenAt >= evidence.turnStartedAt,
  );
  if (seen) return { path, before: seen.content, after: null, mode: seen.mode };
  const before = reported?.turn('', 'new');
  if (before === undefined || before.includes(REPLACEMENT))
    return { path, after: null, caveat: unseen(t`Its bytes are recorded nowhere.`) };
  const caveat = unseen(t`Its mode, a byte order mark and indentation shared by all lines are not recorded.`);
  return { path, before, after: null, caveat };
}

function recoverUpdate(edit: Edit<'update'>, evidence: Evidence): Change[] {
  const { path, movedTo = path } = edit;
  const versions = evidence.versionsOf(path);
  if (edit.movedTo === path && isGone(versions, evidence)) return [recoverSelfMove(edit, evidence)];
  const change = findUpdate(edit, versions, evidence.versionsOf(movedTo), evidence);
  if (movedTo === path) return [change];
  const content = toBuffer(change.after ?? '').toString();
  const arrival = recoverWrite(
    { kind: 'write', path: movedTo, content },
    { ...evidence, textInTranscript: () => undefined },
  );
  return [
    { ...change, after: null },
    { ...arrival, movedFrom: path },
  ];
}

/** Whether there was no file at the first look after the call. */
const isGone = (versions: readonly FileSnapshot[], { endedAt }: Evidence) =>
  (versions.find(({ lastSeenAt }) => lastSeenAt > (endedAt ?? Number.POSITIVE_INFINITY)) ?? versions.at(-1))
    ?.content === null;

/** 1.x writes a moved file and then removes the old one, also where the two are the same. */
function recoverSelfMove({ path, patch, replacements }: Edit<'update'>, evidence: Evidence): Change {
  const reported = patch === undefined ? undefined : new ReportedPatch(patch);
  const fits = (text: Bytes) =>
    (reported ? reported.turn(text, 'old') : applyReplacements(text, replacements)) !== undefined;
  const seen = newestFirst(evidence.versionsOf(path)).find(
    ({ content }) => replacements.length === 0 || fits(asAgentReads(content)),
  );
  if (seen) return { path, before: seen.content, after: null, mode: seen.mode };
  return { path, after: null, caveat: unseen(t`Its bytes are recorded nowhere.`) };
}

function findUpdate(
  { path, patch, replacements }: Edit<'update'>,
  sources: readonly FileSnapshot[],
  results: readonly FileSnapshot[],
  evidence: Evidence,
): Change {
  const reported = patch === undefined ? undefined : new ReportedPatch(patch);
  const explains = (before: Bytes, after: Bytes) =>
    (replacements.length === 0 && after === asAgentReads(before)) ||
    (reported?.explains(before, after) ??
      applyReplacements(withLf(asAgentReads(before)), replacements) === withLf(after));
  const revert = (after: Bytes) =>
    reported ? reported.turn(after, 'new') : revertReplacements(after, replacements);

  const left = leftBy(evidence, results);
  const afters = [...(left ? [left] : []), ...newestFirst(results).filter((version) => version !== left)];
  for (const after of afters) {
    const before = newestFirst(sources).find(({ content }) => explains(content, after.content));
    if (before) return { path, before: before.content, after: after.content, mode: before.mode };
  }
  for (const { content: after, mode } of afters) {
    const before = revert(after);
    if (before !== undefined) return { path, before, after, mode, caveat: doubtAbout(before) };
  }
  // What the edit wrote was never seen: another edit or a formatter followed at once.
  for (const version of newestFirst(sources)) {
    const { content: before, mode } = version;
    const written = isUpTo(evidence, version) ? reported?.turn(asAgentReads(before), 'old') : undefined;
    if (written === undefined) continue;
    const isFormatted = left && tokensOf(left.content) === tokensOf(written);
    return { path, before, after: isFormatted ? left.content : written, mode };
  }
  throw new UserError(unseen(t`Where in it the agent’s lines are cannot be told.`));
}

/** Leaves out all that a formatter is likely to change. */
const tokensOf = (bytes: Bytes) => bytes.replace(/[ \t\r\n'"`;,()]/g, '');

/** A rebuilt file is exact unless the patch has dropped something that the file cannot supply. */
function doubtAbout(rebuilt: Bytes): string | undefined {
  if (rebuilt.includes(REPLACEMENT)) return BYTES_LOST;
  const isMixed = rebuilt.includes('\r\n') && /(?<!\r)\n/.test(rebuilt);
  return isMixed ? unseen(t`Restored lines end as their neighbours do.`) : undefined;
}
