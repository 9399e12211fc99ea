import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { messageOf } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { accessOf } from '../../model/profiles.ts';
import type { ReadOnlyDocuments } from '../ui/read-only-documents.ts';
import { windowFolders } from '../workspace/folders.ts';
import { projectSettings } from '../workspace/project-settings.ts';

export interface DiagnoseParts {
  readonly context: vscode.ExtensionContext;
  readonly engine: EngineClient;
  readonly documents: ReadOnlyDocuments;
}

export async function showDiagnosis({ context, engine, documents }: DiagnoseParts): Promise<void> {
  const found = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: t`Looking for OpenCode and HRack` },
    () => engine.call('sources.diagnose', {}).catch((error) => ({ Engine: [messageOf(error)] })),
  );
  const sections = {
    Editor: [
      `Patchbay ${context.extension.packageJSON.version} in ${vscode.env.appName} ${vscode.version}`,
      `${process.platform} ${process.arch}, Node ${process.versions.node}`,
      `The workspace is ${vscode.workspace.isTrusted ? 'trusted' : 'not trusted'}`,
      ...windowFolders().map((folder) => `${folder}: access level ${accessOf(projectSettings(folder))}`),
    ],
    ...found,
  };
  const report = Object.entries(sections).map(([name, lines]) => [name, ...lines].join('\n  '));
  await documents.show('Patchbay diagnosis.txt', `${report.join('\n\n')}\n`);
}
