import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { excerpt, revealHidden } from '../../common/text.ts';
import { exportSession } from '../../model/markdown-export.ts';
import { type Hit, search } from '../../model/search.ts';
import type { Session } from '../../model/session.ts';
import { withPrintouts } from '../panel/printout.ts';
import type { Patchbay } from '../patchbay.ts';
import { quoted } from '../requests/wording.ts';
import { escapeUiText } from '../ui/escape-text.ts';

const MAX_HITS = 200;

async function loadAllTurns({ store, sources }: Patchbay, session: Session, isWanted = () => true) {
  const source = await sources.of(session);
  const viewing = store.view(session.id);
  try {
    await source.loadTurns(session, 'newest');
    while (store.transcript(session.id).hasOlder && isWanted()) await source.loadTurns(session, 'older');
    return store.transcript(session.id).turns;
  } finally {
    viewing.dispose();
  }
}

export async function exportAsMarkdown(patchbay: Patchbay, session: Session): Promise<void> {
  const turns = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: t`Exporting` },
    () => loadAllTurns(patchbay, session),
  );
  const content = exportSession(session, withPrintouts(turns));
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: 'markdown', content }),
  );
}

/** Searches what is held at once, and the older turns as they arrive. */
export async function searchSession(patchbay: Patchbay, session: Session): Promise<void> {
  const transcript = patchbay.store.transcript(session.id);
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { hit: Hit }>();
  let isOpen = true;

  function showHits(): void {
    if (!isOpen) return;
    const hits = pick.value
      ? search(withPrintouts(transcript.turns), pick.value).take(MAX_HITS).toArray()
      : [];
    pick.items = hits.map((hit) => ({
      label: escapeUiText(excerpt(hit.context, 150)),
      alwaysShow: true,
      hit,
    }));
    const title = t`Search ${quoted(session.title)}`;
    const found = hits.length === MAX_HITS ? t`newest ${MAX_HITS} matches` : t`${hits.length} found`;
    pick.title = revealHidden(pick.value ? t`${title}: ${found}` : title);
  }

  Object.assign(pick, { placeholder: t`Words in any prompt, answer or tool call`, busy: true });
  pick.onDidChangeValue(showHits);
  pick.onDidAccept(() => {
    const hit = pick.selectedItems[0]?.hit;
    if (!hit) return;
    pick.hide();
    patchbay.panels.open(session).show({ type: 'show-hit', hit });
  });
  pick.onDidHide(() => {
    isOpen = false;
    pick.dispose();
  });
  showHits();
  pick.show();
  await loadAllTurns(patchbay, session, () => isOpen);
  if (isOpen) pick.busy = false;
  showHits();
}
