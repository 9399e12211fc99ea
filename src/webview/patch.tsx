import { revealHidden } from '../core/text.ts';

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

/** A unified diff from its first hunk on: the file's name is shown beside it already. */
export function Patch({ patch }: { patch: string }) {
  const hunks = patch.slice(Math.max(patch.search(/^@@/m), 0)).replace(/\n$/, '');
  const runs = hunks.match(/^(.)[^\n]*(?:\n\1[^\n]*)*\n?|^\n/gm) ?? [];
  return (
    <pre class="patch">
      {runs.map((run, index) => (
        <span key={index} class={LINE_KINDS[run.charAt(0)]}>
          {revealHidden(run)}
        </span>
      ))}
    </pre>
  );
}
