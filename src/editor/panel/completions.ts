import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { isInside, shortPath } from '../../core/folder.ts';
import type { Session } from '../../core/session.ts';
import type { Completion } from '../../webview/messages.ts';
import { editorUri, realPath } from '../folders.ts';
import type { Sources } from '../sources.ts';

const SHOWN = 12;
const SEARCHED = 500;
const MENTION = /(?<!\S)@(?:"([^"\n]+)"|(\S+?)(?=[.,;:!?)]*(?:\s|$)))/g;

/** What may follow the `@` or `/` that `word` starts with. */
export async function complete(sources: Sources, session: Session, word: string): Promise<Completion[]> {
  const query = word.slice(1).toLowerCase();
  const all = word.startsWith('@') ? await files(session.folder, query) : await commands(sources, session);
  const fitting = all.filter(({ text }) => text.toLowerCase().includes(query));
  return fitting
    .sort((a, b) => a.text.length - b.text.length || a.text.localeCompare(b.text))
    .slice(0, SHOWN);
}

/** The files inside the folder that a message names with `@`. */
export function mentionedFiles(folder: string, text: string): string[] {
  const named = text
    .matchAll(MENTION)
    .map(([, quoted, bare]) => realPath(resolve(folder, quoted ?? bare ?? '')));
  return [...new Set(named)].filter(
    (file) => isInside(folder, file) && statSync(file, { throwIfNoEntry: false })?.isFile(),
  );
}

async function commands(sources: Sources, session: Session): Promise<Completion[]> {
  const catalog = await (await sources.of(session)).catalog?.(session.folder);
  return catalog?.commands.map(({ name, description }) => ({ text: `/${name}`, description })) ?? [];
}

async function files(folder: string, query: string): Promise<Completion[]> {
  const root = editorUri(folder);
  const anyCase = query
    .replace(/[[\]{}*?,]/g, '?')
    .replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  const hidden = ['files', 'search']
    .flatMap((section) => Object.entries(vscode.workspace.getConfiguration(section, root).get('exclude', {})))
    .flatMap(([glob, isOn]) => (isOn === true && !glob.includes('{') ? [glob] : []));
  const found = await vscode.workspace.findFiles(
    new vscode.RelativePattern(root, query ? `**/*${anyCase}*` : '**/*'),
    `{${hidden.join(',')}}`,
    SEARCHED,
  );
  return found
    .map((uri) => shortPath(root.fsPath, uri.fsPath).replaceAll('\\', '/'))
    .map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
}
