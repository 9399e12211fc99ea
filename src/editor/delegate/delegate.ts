import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { narrower } from '../../core/access.ts';
import { t } from '../../core/l10n.ts';
import { Problem } from '../../core/problem.ts';
import { isActive } from '../../core/session.ts';
import { excerpt } from '../../core/text.ts';
import { PRESETS } from '../../tasks/presets.ts';
import { DEFAULT_PROFILE, profileNamed } from '../../tasks/profiles.ts';
import { newTask } from '../../tasks/task.ts';
import { chooseFolder, requireTrust } from '../folders.ts';
import { showProblem } from '../notifications.ts';
import type { Patchbay } from '../patchbay.ts';
import { profileSettings } from '../tasks/settings.ts';
import { askForWish, type Wish } from './input.ts';
import { activeEditor } from './selection.ts';
import { codeAsSubject, filesAsSubject, type Subject } from './subject.ts';

const UNSENT_KEY = 'unsent-instruction.v1';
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
  const folder = await chooseFolder(document.uri);
  if (!folder) return;
  const delegation = new Delegation(patchbay, folder, codeAsSubject(folder, document, selections));
  const { instruction, profile = DEFAULT_PROFILE, preset } = given;
  await (instruction ? delegation.send({ instruction, profile, preset }) : delegation.ask(profile));
}

/** From the Explorer, or from the palette for the file in the editor. */
export async function delegateFiles(patchbay: Patchbay, clicked: unknown, selected?: unknown): Promise<void> {
  requireTrust();
  const given = [selected ?? clicked].flat().filter((each) => each instanceof vscode.Uri);
  const uris = given[0] ? given : [activeEditor().document.uri];
  if (uris.some(({ scheme }) => scheme !== 'file')) throw new Problem(t`Save the file first.`);
  if (new Set(uris.map((uri) => vscode.workspace.getWorkspaceFolder(uri))).size > 1)
    throw new Problem(t`A task works in one workspace folder, and these files are in several.`);
  const folder = await chooseFolder(uris[0]);
  const paths = uris.map(({ fsPath }) => fsPath);
  if (folder) await new Delegation(patchbay, folder, Promise.resolve(filesAsSubject(folder, paths))).ask();
}

function argumentsIn(args: unknown) {
  const given = Arguments.safeParse(args).data;
  if (!given) throw new Problem(t`Delegate takes “instruction”, “preset” and “profile”, each as text.`);
  const preset = PRESETS.find(({ name }) => name.toLowerCase() === given.preset?.toLowerCase());
  if (given.preset && !preset) {
    const names = PRESETS.map(({ name }) => name).join(', ');
    throw new Problem(t`There is no preset “${given.preset}”. There are: ${names}.`);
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
    private readonly subject: Promise<Subject>,
  ) {
    subject.catch(() => 'It is reported where it is awaited.');
  }

  async ask(profile = DEFAULT_PROFILE, text?: string): Promise<void> {
    const memory = this.patchbay.context.workspaceState;
    const { sources } = this.patchbay;
    const [tasks, opencode] = await Promise.all([sources.tasks(), sources.opencode()]);
    const asking = askForWish({
      name: this.subject.then(({ name }) => name),
      text: text ?? memory.get(UNSENT_KEY, ''),
      profile,
      profiles: profileSettings(this.folder),
      recent: memory.get(RECENT_KEY, []),
      activeTasks: [...tasks.ledger.tasks.values()]
        .filter(({ state }) => isActive(state))
        .toReversed()
        .slice(0, MAX_TASKS_OFFERED),
      onType: () => opencode.anticipateTask(this.folder),
      onDismiss: (typed) => void memory.update(UNSENT_KEY, typed),
    });
    tasks.runners.prewarm(this.folder);
    const wish = await asking;
    if (!wish) return void (await this.subject);
    void memory.update(UNSENT_KEY, undefined);
    if (!wish.preset) {
      const recent = new Set([wish.instruction, ...memory.get<string[]>(RECENT_KEY, [])]);
      void memory.update(RECENT_KEY, [...recent].slice(0, MAX_RECENT));
    }
    await this.send(wish);
  }

  async send(wish: Wish): Promise<void> {
    const subject = await this.subject;
    const progress = { location: vscode.ProgressLocation.Window, title: t`Delegating` };
    try {
      await vscode.window.withProgress(progress, () => this.#enqueue(subject, wish));
    } catch (error) {
      // A preset is not put in the box, where it would lose its narrower access.
      const text = wish.preset ? '' : wish.instruction;
      void this.patchbay.context.workspaceState.update(UNSENT_KEY, text);
      showProblem(this.patchbay.log, error, { title: t`Try Again`, run: () => this.ask(wish.profile, text) });
    }
  }

  async #enqueue(subject: Subject, { instruction, preset, after, ...wish }: Wish): Promise<void> {
    const { folder } = this;
    const tasks = await this.patchbay.sources.tasks();
    const profile = profileNamed(profileSettings(folder), wish.profile);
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
      prompt: subject.prompt(instruction),
      files,
      access,
      after,
    });
    tasks.anchors.add(task.id, subject.anchor);
    await tasks.queue.add(task);
  }
}
