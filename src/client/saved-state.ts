import { JournalStore } from '../changes/journal-store.ts';
import { t } from '../common/l10n.ts';
import { isInside } from '../common/paths.ts';
import { SettingsStore } from '../engine/settings-store.ts';
import type { ChangeSummary } from '../model/changes.ts';
import { isActive } from '../model/session.ts';
import { journalIdOf } from '../model/task.ts';
import type { Snapshot } from '../protocol/events.ts';
import { TaskFiles } from '../tasks/task-files.ts';
import { taskRow } from '../tasks/task-row.ts';

/** These folders' tasks as the last engine left them. It only reads, so a window can show them with no engine. */
export async function readSavedState(home: string, folders: readonly string[]) {
  const settings = await SettingsStore.open(home);
  const projects = settings.folders.filter((known) => folders.some((folder) => isInside(folder, known)));
  const { tasks } = await new TaskFiles(home).read([...new Set([...folders, ...projects])]);
  const journals = new JournalStore(home);
  const summaries: [string, ChangeSummary][] = [];
  for (const task of tasks) {
    const summary = await journals.summaryOf(journalIdOf(task) ?? task.id);
    if (summary) summaries.push([task.id, summary]);
  }
  const stopped = t`Patchbay’s engine is not running, so this may be out of date. Any command starts it.`;
  const sessions = tasks
    .map((task) => taskRow(task))
    .map((row) => (isActive(row.state) ? { ...row, detail: stopped } : row));
  return {
    snapshot: { sessions, summaries, requests: [], foldersWithOlderSessions: [] } satisfies Snapshot,
    needsEngine:
      sessions.some(({ state }) => isActive(state)) ||
      folders.some((folder) => settings.formerPathOf(folder)),
  };
}
