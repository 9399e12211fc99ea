import { hash } from 'node:crypto';
import type * as vscode from 'vscode';
import { DisposableStore } from '../../common/disposable-store.ts';
import { messageOf } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderName } from '../../common/paths.ts';
import type { Selection } from '../../compose/selections.ts';
import { captureRange, homeOf, lastLineOf } from '../delegate/selection.ts';
import type { PanelParts } from './parts.ts';

/** While a page is in sight, keeps its draft in step with the editor, and tells it of each change to the draft. */
export class DraftFeed extends DisposableStore {
  constructor(
    private readonly sessionId: string,
    postDraft: () => void,
    private readonly parts: PanelParts,
  ) {
    super();
    const { engine, drafts, lastEditor } = parts;
    this.own(
      drafts.onChange((draft) => {
        if ([sessionId, engine.store.rootOf(sessionId)?.id].includes(draft.sessionId)) postDraft();
      }),
    );
    this.own(lastEditor.onChange(({ isUsersMove }) => this.followEditor(isUsersMove)));
    this.followEditor();
    postDraft();
  }

  followEditor(isUsersMove = false): void {
    const { engine, drafts, lastEditor } = this.parts;
    const { editor } = lastEditor;
    const session = engine.store.session(this.sessionId);
    if (!session) return;
    const selection = editor && selectionIn(editor, session.folder);
    drafts.followEditor(session.id, { document: editor?.document.uri.toString(), selection, isUsersMove });
  }
}

function selectionIn({ document, selection }: vscode.TextEditor, folder: string): Selection | undefined {
  const text = document.getText(selection);
  if (!text.trim()) return undefined;
  const { uri, cell } = homeOf(document);
  const name = cell ? t`${folderName(uri.path)}, cell ${cell}` : folderName(uri.path);
  const lines = new Set([selection.start.line + 1, lastLineOf(selection) + 1]);
  let code: Selection['code'];
  try {
    code = captureRange(document, selection).describe(folder);
  } catch (error) {
    code = { refusal: messageOf(error) };
  }
  return {
    key: JSON.stringify([document.uri.toString(), selection.start, selection.end]),
    label: `${name}:${[...lines].join('-')}`,
    document: document.uri.toString(),
    digest: hash('sha1', text),
    code,
    isLive: true,
  };
}
