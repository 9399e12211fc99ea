import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import { mentionOf, pathsFitting } from '../../common/mention.ts';
import { shortPath } from '../../common/paths.ts';
import type { Session } from '../../model/session.ts';
import type { Completion } from '../../protocol/page.ts';
import { editorUri } from '../workspace/folders.ts';
import { catalogFor } from './catalog.ts';

const SHOWN = 12;
const SEARCHED = 500;

/** What may follow the `@` or `/` that `word` starts with. */
export async function complete(engine: EngineClient, session: Session, word: string): Promise<Completion[]> {
  const query = word.slice(1).toLowerCase();
  const fitting = word.startsWith('/')
    ? (await commands(engine, session)).filter(({ text }) => text.toLowerCase().includes(query))
    : await paths(session.folder, query.replaceAll('\\', '/').replace(/^"?(\.\/)?/, ''));
  return fitting
    .sort((a, b) => a.text.length - b.text.length || a.text.localeCompare(b.text))
    .slice(0, SHOWN);
}

async function commands(engine: EngineClient, session: Session): Promise<Completion[]> {
  const catalog = await catalogFor(engine, session);
  return catalog?.commands.map(({ name, description }) => ({ text: `/${name}`, description })) ?? [];
}

async function paths(folder: string, query: string): Promise<Completion[]> {
  const root = editorUri(folder);
  const anyCase = query
    .replace(/[[\]{}*?,]/g, '?')
    .replace(/[a-z]/g, (outgoing) => `[${outgoing}${outgoing.toUpperCase()}]`)
    // The search knows the cases of ASCII letters alone.
    .replace(/(?!\p{ASCII})\p{Cased}/gu, '*');
  const name = `*${anyCase}*`.replace(/\*+/g, '*');
  const hidden = ['files', 'search']
    .flatMap((section) => Object.entries(vscode.workspace.getConfiguration(section, root).get('exclude', {})))
    .flatMap(([glob, isOn]) => (isOn === true && !glob.includes('{') ? [glob] : []));
  // The query is part of a file's name or of a folder's.
  const searches = (query ? [`**/${name}`, `**/${name}/**`] : ['*', '**/*']).map((glob) =>
    vscode.workspace.findFiles(new vscode.RelativePattern(root, glob), `{${hidden.join(',')}}`, SEARCHED),
  );
  const files = (await Promise.all(searches))
    .flat()
    .map((uri) => shortPath(root.fsPath, uri.fsPath).replaceAll('\\', '/'));
  return pathsFitting(files, query).map((path) => ({ text: mentionOf(path) }));
}
