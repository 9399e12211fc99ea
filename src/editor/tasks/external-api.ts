import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { EngineClient } from '../../client/engine-client.ts';
import { stopOnceKnown } from '../../client/stop-task.ts';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { folderKey, folderName, isInside, isOnNetwork, requireLocal, shortPath } from '../../common/paths.ts';
import { capitalize, excerpt, revealHidden } from '../../common/text.ts';
import { waitFor } from '../../common/wait-for.ts';
import { promptWithFiles } from '../../compose/prompt.ts';
import { ACCESS_LEVELS } from '../../model/access.ts';
import { resolveProfile } from '../../model/profiles.ts';
import { isOutcome } from '../../model/session.ts';
import type { TaskResult } from '../../model/task.ts';
import { runOf } from '../../model/task.ts';
import { newTaskId } from '../../model/task-id.ts';
import { realPath } from '../../platform/real-path.ts';
import type { TaskRequest } from '../../protocol/engine.ts';
import { ACCESS_HINTS } from '../delegate/input.ts';
import { editorUri, requireTrust, windowFolders } from '../workspace/folders.ts';
import { projectSettings } from '../workspace/project-settings.ts';

const Request = z.strictObject({
  instruction: z.string().check(z.regex(/\S/), z.maxLength(1024 * 1024)),
  profile: z.optional(z.string()),
  folder: z.optional(z.string()),
  files: z.optional(z.array(z.string())),
  access: z.optional(z.enum(ACCESS_LEVELS)),
});

export async function perform(
  engine: EngineClient,
  input: unknown,
  token?: vscode.CancellationToken,
): Promise<TaskResult> {
  const request = taskRequestOf(input);
  const { id } = request;
  if (token?.isCancellationRequested) return { outcome: 'stopped' };
  const submitting = engine.call('task.submit', request);
  // A task that cannot be stopped is still followed to its end.
  const listening = token?.onCancellationRequested(() =>
    Promise.allSettled([stopOnceKnown(engine, id, submitting)]),
  );
  try {
    await submitting;
    const outcome = await waitFor([engine.store.onSession], () =>
      [engine.store.session(id)?.state ?? 'stopped'].find(isOutcome),
    );
    if (!engine.store.session(id)) return { outcome, reason: t`The task was deleted.` };
    const { reason, answer } = runOf(await engine.call('task.get', { taskId: id }));
    return { outcome, reason, answer };
  } finally {
    listening?.dispose();
  }
}

export function confirmationOf(request: unknown): vscode.PreparedToolInvocation {
  const wanted = taskRequestOf(request);
  const { folder, prompt } = wanted;
  const { access, model, agent } = resolveProfile(projectSettings(folder), wanted);
  const facts = [t`Folder: ${folder}`, model && t`Model: ${model}`, agent && t`Agent: ${agent}`];
  const shown = revealHidden([...facts.filter(Boolean), '', prompt].join('\n'));
  // Indented, all of it is one block of code, whatever fences or links it holds.
  const message = new vscode.MarkdownString(`${ACCESS_HINTS[access]}\n\n${shown.replace(/^/gm, '    ')}`);
  return {
    invocationMessage: t`OpenCode is working on a task`,
    confirmationMessages: { title: t`Delegate this task to OpenCode?`, message },
  };
}

export function reportOf({ outcome, reason, answer }: TaskResult): string {
  if (outcome === 'done') return answer || 'The task is done. The agent gave no text.';
  const failure = `The task did not finish. Outcome: ${capitalize(outcome)}. ${reason ?? ''}`.trim();
  return answer ? `${failure}\n\nWhat the agent said until then:\n${answer}` : failure;
}

function taskRequestOf(input: unknown): TaskRequest {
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

  const { instruction, profile, access } = request;
  const names = files.map((file) => shortPath(folder, file));
  const [title, prompt] = [excerpt(instruction, 80), promptWithFiles(instruction, names)];
  return { id: newTaskId(), caller: 'agent', folder, title, prompt, files, profile, access };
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
