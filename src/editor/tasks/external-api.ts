import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderKey, folderName, isInside, isOnNetwork, requireLocal, shortPath } from '../../common/paths.ts';
import { capitalize, excerpt, revealHidden } from '../../common/text.ts';
import { promptWithFiles } from '../../compose/prompt.ts';
import { ACCESS_LEVELS, narrower } from '../../model/access.ts';
import { profileNamed } from '../../tasks/profiles.ts';
import type { Order, Result } from '../../tasks/task.ts';
import { ACCESS_HINTS } from '../delegate/input.ts';
import type { Sources } from '../sources.ts';
import { editorUri, realPath, requireTrust, windowFolders } from '../workspace/folders.ts';
import { profileSettings } from './settings.ts';

const Request = z.strictObject({
  instruction: z.string().check(z.regex(/\S/), z.maxLength(1024 * 1024)),
  profile: z.optional(z.string()),
  folder: z.optional(z.string()),
  files: z.optional(z.array(z.string())),
  access: z.optional(z.enum(ACCESS_LEVELS)),
});

export async function perform(
  sources: Sources,
  request: unknown,
  token?: vscode.CancellationToken,
): Promise<Result> {
  const order = orderOf(request);
  const cancelled = new AbortController();
  const listening = token?.onCancellationRequested(() => cancelled.abort());
  if (token?.isCancellationRequested) cancelled.abort();
  try {
    return await (await sources.tasks()).perform(order, cancelled.signal);
  } finally {
    listening?.dispose();
  }
}

export function confirmationOf(request: unknown): vscode.PreparedToolInvocation {
  const { folder, prompt, access, model, agent } = orderOf(request);
  const facts = [t`Folder: ${folder}`, model && t`Model: ${model}`, agent && t`Agent: ${agent}`];
  const shown = revealHidden([...facts.filter(Boolean), '', prompt].join('\n'));
  // Indented, all of it is one block of code, whatever fences or links it holds.
  const message = new vscode.MarkdownString(`${ACCESS_HINTS[access]}\n\n${shown.replace(/^/gm, '    ')}`);
  return {
    invocationMessage: t`OpenCode is working on a task`,
    confirmationMessages: { title: t`Delegate this task to OpenCode?`, message },
  };
}

export function reportOf({ outcome, reason, answer }: Result): string {
  if (outcome === 'done') return answer || 'The task is done. The agent gave no text.';
  const failure = `The task did not finish. Outcome: ${capitalize(outcome)}. ${reason ?? ''}`.trim();
  return answer ? `${failure}\n\nWhat the agent said until then:\n${answer}` : failure;
}

function orderOf(input: unknown): Order {
  requireTrust();
  const { data: request, error } = Request.safeParse(input);
  if (!request) {
    const fields = error.issues.flatMap((issue) => ('keys' in issue ? issue.keys : issue.path.slice(0, 1)));
    throw new UserError(
      t`The request is wrong in: ${fields.join(', ') || t`its shape`}. It takes an instruction of up to 1 MB, and optionally profile, folder, files and access (${ACCESS_LEVELS.join(', ')}).`,
    );
  }
  const folder = folderNamed(request.folder);
  const paths = (request.files ?? []).map((file) => requireLocal(folder, resolve(folder, file)));
  const files = paths.map(realPath);
  const stray = files.find((file) => !isInside(folder, file) || !existsSync(file));
  if (stray) throw new UserError(t`There is no ${stray} inside ${folder}.`);

  const settings = profileSettings(folder);
  const profile = profileNamed(settings, request.profile);
  // A caller picks the profile, so not even the user's own may take it beyond the folder's level.
  const access = [profile.access, request.access ?? profile.access].reduce(narrower, settings.access);
  const { instruction } = request;
  const names = files.map((file) => shortPath(folder, file));
  const [title, prompt] = [excerpt(instruction, 80), promptWithFiles(instruction, names)];
  return { ...profile, folder, title, prompt, files, access };
}

/** Never guesses between folders. */
function folderNamed(name: string | undefined): string {
  const folders = windowFolders();
  const isIt = (folder: string, path: string) =>
    [folder, editorUri(folder).fsPath].some((spelling) => folderKey(spelling) === folderKey(path)) ||
    (!isOnNetwork(path) && folderKey(realPath(path)) === folderKey(folder));
  const fits = (folder: string) =>
    !name || (isAbsolute(name) ? isIt(folder, name) : name === folderName(folder));
  const [only, another] = folders.filter(fits);
  if (only && !another) return only;
  if (folders.length === 0) throw new UserError(t`This window has no folder open.`, 'open-folder');
  throw new UserError(t`“folder” must be one of this window’s folders: ${folders.join(', ')}.`);
}
