import * as vscode from 'vscode';
import { language, t } from '../../common/l10n.ts';

/** The page may run our script and load our stylesheet. It can fetch nothing, not even an image. */
export function pageHtml(webview: vscode.Webview, media: vscode.Uri): string {
  const nonce = crypto.randomUUID();
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(media, name));
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; base-uri 'none'; form-action 'none'`;
  const translations = JSON.stringify(vscode.l10n.bundle ?? {}).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="${language}">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${t`Patchbay session`}</title>
    <link rel="stylesheet" href="${asset('webview.css')}">
    <script type="application/json" id="translations">${translations}</script>
    <script defer nonce="${nonce}" src="${asset('webview.js')}"></script>
  </head>
  <body></body>
</html>`;
}
