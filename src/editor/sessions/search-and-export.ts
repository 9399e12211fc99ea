import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { t } from '../../common/l10n.ts';
import { excerpt, quoted, revealHidden } from '../../common/text.ts';
import { exportSession } from '../../model/markdown-export.ts';
import { type Hit, search } from '../../model/search.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/transcript.ts';
import { withPrintouts } from '../panel/printout.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import type { SessionParts } from './actions.ts';

const MAX_HITS = 200;

async function loadAllTurns(
  engine: EngineClient,
  { id, source }: Session,
  transcript: Transcript,
  isWanted = () => true,
) {
  if (source === 'new') return;
  await engine.call('session.loadTurns', { sessionId: id, page: 'newest' });
  for (let held = -1; transcript.hasOlder && transcript.turns.length > held && isWanted(); ) {
    held = transcript.turns.length;
    await engine.call('session.loadTurns', { sessionId: id, page: 'older' });
  }
}

export async function exportAsMarkdown({ engine }: SessionParts, session: Session): Promise<void> {
  const { transcript, dispose } = engine.acquireTranscript(session.id);
  await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: t`Exporting` }, () =>
    loadAllTurns(engine, session, transcript).finally(dispose),
  );
  const content = exportSession(session, withPrintouts(transcript.turns));
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: 'markdown', content }),
  );
}

/** Searches what is held at once, and the older turns as they arrive. */
export async function searchSession({ engine, panels }: SessionParts, session: Session): Promise<void> {
  const { transcript, dispose } = engine.acquireTranscript(session.id);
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
    panels.open(session).show({ type: 'show-hit', hit });
    pick.hide();
  });
  pick.onDidHide(() => {
    isOpen = false;
    pick.dispose();
    dispose();
  });
  showHits();
  pick.show();
  await loadAllTurns(engine, session, transcript, () => isOpen);
  if (isOpen) pick.busy = false;
  showHits();
}
