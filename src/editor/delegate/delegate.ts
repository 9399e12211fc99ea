import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { EngineClient } from '../../client/engine-client.ts';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { excerpt } from '../../common/text.ts';
import { throttle } from '../../common/throttle.ts';
import { loadInstruction, saveInstruction, type UnsentInstruction } from '../../compose/instruction.ts';
import { DEFAULT_PROFILE, resolveProfile } from '../../model/profiles.ts';
import { isActive, isTask } from '../../model/session.ts';
import { newTaskId } from '../../model/task-id.ts';
import type { TypingBases } from '../changes/typing-bases.ts';
import { once } from '../ui/double-click.ts';
import { showError } from '../ui/notifications.ts';
import { saveFiles } from '../workspace/documents.ts';
import { chooseFolder, editorUri, requireTrust } from '../workspace/folders.ts';
import { projectSettings } from '../workspace/project-settings.ts';
import type { DelegatedSelections } from './delegated-selections.ts';
import { askForInput, type DelegateInput } from './input.ts';
import { PRESETS } from './presets.ts';
import { activeEditor, homeOf } from './selection.ts';
import { codeAsSubject, filesAsSubject, type TaskSubject } from './subject.ts';

const RECENT_KEY = 'recent-instructions.v1';
const MAX_RECENT = 10;
const MAX_TASKS_OFFERED = 5;
const ANTICIPATE_MS = 500;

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

export interface DelegateParts {
  readonly context: vscode.ExtensionContext;
  readonly log: Log;
  readonly engine: EngineClient;
  readonly selections: DelegatedSelections;
  readonly typingBases: TypingBases;
}

export async function delegate(parts: DelegateParts, args: unknown): Promise<void> {
  requireTrust();
  const { at, ...given } = argumentsIn(args);
  const { document, selections } = at
    ? { document: await vscode.workspace.openTextDocument(at.uri), selections: [at.range] }
    : activeEditor();
  const folder = await chooseFolder(homeOf(document).uri);
  if (!folder) return;
  const delegation = () => new Delegation(parts, folder, codeAsSubject(folder, document, selections));
  const { instruction, profile, preset } = given;
  if (!instruction) return delegation().ask(profile);
  const input = { instruction, profile: profile ?? DEFAULT_PROFILE, preset };
  await once.run(['delegate', `${document.uri}`, selections, input], () => delegation().send(input));
}

/** From the Explorer, or from the palette for the file in the editor. */
export async function delegateFiles(
  parts: DelegateParts,
  clicked: unknown,
  selected?: unknown,
): Promise<void> {
  requireTrust();
  const uris = await filesMeant(clicked, selected);
  if (uris.length === 0) return;
  if (uris.some(({ scheme }) => scheme !== 'file')) throw new UserError(t`Save the file first.`);
  if (new Set(uris.map((uri) => vscode.workspace.getWorkspaceFolder(uri))).size > 1)
    throw new UserError(t`A task works in one workspace folder, and these files are in several.`);
  const folder = await chooseFolder(uris[0]);
  const paths = uris.map(({ fsPath }) => fsPath);
  if (folder) await new Delegation(parts, folder, Promise.resolve(filesAsSubject(folder, paths))).ask();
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
    private readonly parts: DelegateParts,
    private readonly folder: string,
    private readonly subject: Promise<TaskSubject>,
  ) {
    subject.catch((error) => parts.log.info(`Nothing to delegate: ${messageOf(error)}`));
  }

  /** Starts from what the box held last time, but for a profile that is named here. */
  async ask(profile?: string): Promise<void> {
    const memory = this.parts.context.workspaceState;
    const { engine, log } = this.parts;
    const { folder } = this;
    const unsent = loadInstruction(memory);
    const anticipate = throttle(ANTICIPATE_MS, () =>
      engine.tell('folder.anticipateTask', { folder, isTyping: true }),
    );
    const asking = askForInput({
      subject: this.subject,
      unsent: { ...unsent, profile: profile ?? unsent.profile },
      profiles: projectSettings(folder),
      recent: memory.get(RECENT_KEY, []),
      activeTasks: engine.store.sessions
        .filter((session) => isTask(session) && isActive(session.state))
        .toReversed()
        .slice(0, MAX_TASKS_OFFERED),
      onType: anticipate.schedule,
      onChange: (changed) => saveInstruction(memory, changed),
    });
    // The engine and the server get ready while the user types. Any failure comes up again on Enter.
    Promise.all([engine.call('folder.anticipateTask', { folder }), this.parts.selections.anchors()]).catch(
      (error) => log.info(`Not ready ahead of a task: ${messageOf(error)}`),
    );
    const input = await asking.finally(anticipate.dispose);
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
      const keep = () => saveInstruction(this.parts.context.workspaceState, unsent);
      if (!preset) keep();
      const run = () => {
        keep();
        return this.ask();
      };
      showError(this.parts.log, error, { title: t`Try Again`, run });
    } finally {
      subject.dispose?.();
    }
  }

  async #enqueue(
    subject: TaskSubject,
    { instruction, preset, after, ...input }: DelegateInput,
  ): Promise<void> {
    const { folder } = this;
    const { engine, selections, typingBases } = this.parts;
    const { files } = subject;
    const wanted = { profile: input.profile, atMost: preset?.atMost, caller: 'user' } as const;
    // Saving can format the file, so it comes before the code is quoted.
    if (resolveProfile(projectSettings(folder), wanted).access !== 'read')
      await saveFiles(files, typingBases);
    const title = excerpt(
      instruction === preset?.instruction ? `${preset.label} ${subject.name}` : instruction,
      80,
    );
    const [id, prompt, anchors] = [
      newTaskId(),
      await subject.prompt(instruction),
      await selections.anchors(),
    ];
    anchors.add(id, subject.anchor);
    await engine
      .call('task.submit', { ...wanted, id, folder, title, prompt, files, after })
      .catch((error) => {
        anchors.remove(id);
        throw error;
      });
    anchors.save(id);
  }
}
