import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { excerpt, revealHidden } from '../../common/text.ts';
import { CODE_SCHEMES } from '../workspace/last-editor.ts';

const MAX_ACTIONS = 3;

/** Offers "Fix with OpenCode" on errors and warnings. */
export const registerLightbulb = (): vscode.Disposable =>
  vscode.languages.registerCodeActionsProvider(
    CODE_SCHEMES.map((scheme) => ({ scheme })),
    {
      provideCodeActions: (document, _range, { diagnostics }) =>
        diagnostics
          .filter(
            ({ severity }) => vscode.workspace.isTrusted && severity <= vscode.DiagnosticSeverity.Warning,
          )
          .slice(0, MAX_ACTIONS)
          .map((diagnostic) => fixOf(document, diagnostic)),
    },
    { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
  );

function fixOf(document: vscode.TextDocument, diagnostic: vscode.Diagnostic): vscode.CodeAction {
  const { start, end } = diagnostic.range;
  const title = revealHidden(t`Fix with OpenCode: ${excerpt(diagnostic.message, 60)}`);
  const range = document.validateRange(new vscode.Range(start.line, 0, end.line + 1, 0));
  const args = { instruction: t`Fix: ${diagnostic.message}`, at: { uri: document.uri, range } };
  return {
    title,
    kind: vscode.CodeActionKind.QuickFix,
    diagnostics: [diagnostic],
    command: { title, command: 'patchbay.delegate', arguments: [args] },
  };
}
