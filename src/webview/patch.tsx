import { folderName } from '../common/paths.ts';
import { revealForCopying } from './copying.ts';

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };
const FILE_HEADER = /^Index: (.*)\n=+\n--- .*\n\+\+\+ .*\n/gm;

/** A unified diff. A lone file's name is shown beside it already, so only several are named here. */
export function Patch({ patch }: { patch: string }) {
  const hasSeveral = (patch.match(FILE_HEADER)?.length ?? 0) > 1;
  const hunks = patch
    .replace(FILE_HEADER, (_, path) => (hasSeveral ? `@ ${folderName(path)}\n` : ''))
    .trimEnd();
  const runs = hunks.match(/^([^\n])[^\n]*(?:\n\1[^\n]*)*\n?/gm) ?? [];
  return (
    <pre class="patch">
      {runs.map((run, index) => (
        <span key={index} class={LINE_KINDS[run.charAt(0)]}>
          {revealForCopying(run)}
        </span>
      ))}
    </pre>
  );
}
