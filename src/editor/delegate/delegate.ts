import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { excerpt } from '../../common/text.ts';
import { loadInstruction, saveInstruction, type UnsentInstruction } from '../../compose/instruction.ts';
import { narrower } from '../../model/access.ts';
import { isActive } from '../../model/session.ts';
import { DEFAULT_PROFILE, profileNamed } from '../../tasks/profiles.ts';
import { newTask } from '../../tasks/task.ts';
import type { Patchbay } from '../patchbay.ts';
import { profileSettings } from '../tasks/settings.ts';
import { once } from '../ui/double-click.ts';
import { showError } from '../ui/notifications.ts';
import { chooseFolder, editorUri, requireTrust } from '../workspace/folders.ts';
import { askForInput, type DelegateInput } from './input.ts';
import { PRESETS } from './presets.ts';
import { activeEditor, homeOf } from './selection.ts';
import { codeAsSubject, filesAsSubject, type TaskSubject } from './subject.ts';

const RECENT_KEY = 'recent-instructions.v1';
const MAX_RECENT = 10;
const MAX_TASKS_OFFERED = 5;

const word = z.optional(z.string());
/** From a keybinding, or with `at` from a lightbulb. Menus pass a URI, which has none of these. */
const Arguments = z.object({
  instruction: word,
  preset: word,
  profile: word,
  at: z.optional(
    z.object({
      uri: z.custom<vscode.Uri>((uri) => uri instanceof vscode.Uri),
      range: z.instanceof(vscode.Range),
    }),
  ),
});

export async function delegate(patchbay: Patchbay, args: unknown): Promise<void> {
  requireTrust();
  const { at, ...given } = argumentsIn(args);
  const { document, selections } = at
    ? { document: await vscode.workspace.openTextDocument(at.uri), selections: [at.range] }
    : activeEditor();
  const folder = await chooseFolder(homeOf(document).uri);
  if (!folder) return;
  const delegation = () => new Delegation(patchbay, folder, codeAsSubject(folder, document, selections));
  const { instruction, profile, preset } = given;
  if (!instruction) return delegation().ask(profile);
  const input = { instruction, profile: profile ?? DEFAULT_PROFILE, preset };
  await once.run(['delegate', `${document.uri}`, selections, input], () => delegation().send(input));
}

/** From the Explorer, or from the palette for the file in the editor. */
export async function delegateFiles(patchbay: Patchbay, clicked: unknown, selected?: unknown): Promise<void> {
  requireTrust();
  const uris = await filesMeant(clicked, selected);
  if (uris.length === 0) return;
  if (uris.some(({ scheme }) => scheme !== 'file')) throw new UserError(t`Save the file first.`);
  if (new Set(uris.map((uri) => vscode.workspace.getWorkspaceFolder(uri))).size > 1)
    throw new UserError(t`A task works in one workspace folder, and these files are in several.`);
  const folder = await chooseFolder(uris[0]);
  const paths = uris.map(({ fsPath }) => fsPath);
  if (folder) await new Delegation(patchbay, folder, Promise.resolve(filesAsSubject(folder, paths))).ask();
}

async function filesMeant(clicked: unknown, selected: unknown): Promise<vscode.Uri[]> {
  // The Explorer's root is never among what is selected. Below several roots, nothing is clicked either.
  const selection = [selected].flat().filter((each) => each instanceof vscode.Uri);
  if (selection.length > 0) return selection;
  if (clicked instanceof vscode.Uri) return [clicked];
  if (Array.isArray(selected)) {
    const folder = await chooseFolder();
    return folder ? [editorUri(folder)] : [];
  }
  const { activeTextEditor, activeNotebookEditor } = vscode.window;
  if (!activeTextEditor && activeNotebookEditor) return [activeNotebookEditor.notebook.uri];
  return [homeOf(activeEditor().document).uri];
}

function argumentsIn(args: unknown) {
  const given = Arguments.safeParse(args).data;
  if (!given) throw new UserError(t`Delegate takes “instruction”, “preset” and “profile”, each as text.`);
  const preset = PRESETS.find(({ name }) => name.toLowerCase() === given.preset?.toLowerCase());
  if (given.preset && !preset) {
    const names = PRESETS.map(({ name }) => name).join(', ');
    throw new UserError(t`There is no preset “${given.preset}”. There are: ${names}.`);
  }
  return {
    ...given,
    preset,
    instruction: given.instruction?.trim() ? given.instruction : preset?.instruction,
  };
}

/** One subject's way to the queue, through as many tries as that takes. */
class Delegation {
  constructor(
    private readonly patchbay: Patchbay,
    private readonly folder: string,
    private readonly subject: Promise<TaskSubject>,
  ) {
    subject.catch(() => 'It is reported where it is awaited.');
  }

  /** Starts from what the box held last time, but for a profile that is named here. */
  async ask(profile?: string): Promise<void> {
    const memory = this.patchbay.context.workspaceState;
    const { sources } = this.patchbay;
    const [tasks, opencode] = await Promise.all([sources.tasks(), sources.opencode()]);
    const unsent = loadInstruction(memory);
    const asking = askForInput({
      subject: this.subject,
      unsent: { ...unsent, profile: profile ?? unsent.profile },
      profiles: profileSettings(this.folder),
      recent: memory.get(RECENT_KEY, []),
      activeTasks: [...tasks.ledger.tasks.values()]
        .filter(({ state }) => isActive(state))
        .toReversed()
        .slice(0, MAX_TASKS_OFFERED),
      onType: () => opencode.anticipateTask(this.folder),
      onChange: (changed) => saveInstruction(memory, changed),
    });
    tasks.runners.prewarm(this.folder);
    const input = await asking;
    if (!input) return (await this.subject).dispose?.();
    saveInstruction(memory, undefined);
    if (!input.preset) {
      const recent = new Set([input.instruction, ...memory.get<string[]>(RECENT_KEY, [])]);
      void memory.update(RECENT_KEY, [...recent].slice(0, MAX_RECENT));
    }
    await this.send(input);
  }

  async send(input: DelegateInput): Promise<void> {
    const subject = await this.subject;
    const progress = { location: vscode.ProgressLocation.Window, title: t`Delegating` };
    try {
      await vscode.window.withProgress(progress, () => this.#enqueue(subject, input));
    } catch (error) {
      const { instruction, preset, profile, after } = input;
      // A preset is not put in the box, where it would lose its narrower access.
      const unsent: UnsentInstruction = { text: preset ? '' : instruction, profile, after };
      const keep = () => saveInstruction(this.patchbay.context.workspaceState, unsent);
      if (!preset) keep();
      const run = () => {
        keep();
        return this.ask();
      };
      showError(this.patchbay.log, error, { title: t`Try Again`, run });
    } finally {
      subject.dispose?.();
    }
  }

  async #enqueue(
    subject: TaskSubject,
    { instruction, preset, after, ...input }: DelegateInput,
  ): Promise<void> {
    const { folder } = this;
    const tasks = await this.patchbay.sources.tasks();
    const profile = profileNamed(profileSettings(folder), input.profile);
    const access = narrower(profile.access, preset?.atMost ?? profile.access);
    const files = [...subject.files];
    await tasks.saveFiles({ access, files });
    const title = excerpt(
      instruction === preset?.instruction ? `${preset.label} ${subject.name}` : instruction,
      80,
    );
    const task = newTask({
      ...profile,
      folder,
      title,
      prompt: await subject.prompt(instruction),
      files,
      access,
      after,
    });
    tasks.anchors.add(task.id, subject.anchor);
    await tasks.queue.add(task);
  }
}
