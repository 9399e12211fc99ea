import * as vscode from 'vscode';
import { messageOf } from '../common/errors.ts';
import { t } from '../common/l10n.ts';
import type { Source } from '../sources/source.ts';
import type { Patchbay } from './patchbay.ts';
import { accessIn, windowFolders } from './workspace/folders.ts';

export async function showDiagnosis({ context, sources, documents }: Patchbay): Promise<void> {
  const findings = (source: Promise<Source>) =>
    source.then((loaded) => loaded.diagnose()).catch((error) => [messageOf(error)]);
  const [opencode, hrack] = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: t`Looking for OpenCode and HRack` },
    () => Promise.all([findings(sources.opencode()), findings(sources.hrack())]),
  );
  const sections = {
    Editor: [
      `Patchbay ${context.extension.packageJSON.version} in ${vscode.env.appName} ${vscode.version}`,
      `${process.platform} ${process.arch}, Node ${process.versions.node}`,
      `The workspace is ${vscode.workspace.isTrusted ? 'trusted' : 'not trusted'}`,
      ...windowFolders().map((folder) => `${folder}: access level ${accessIn(folder)}`),
    ],
    OpenCode: opencode,
    HRack: hrack,
    Tasks: await findings(sources.tasks()),
  };
  const report = Object.entries(sections).map(([name, lines]) => [name, ...lines].join('\n  '));
  await documents.show('Patchbay diagnosis.txt', `${report.join('\n\n')}\n`);
}
