import * as vscode from 'vscode';
import { messageOf } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import { excerpt, quoted, revealHidden } from '../../common/text.ts';
import type { UnsentInstruction } from '../../compose/instruction.ts';
import type { Access } from '../../model/access.ts';
import type { ProjectSettings } from '../../model/profiles.ts';
import { DEFAULT_PROFILE, profileNames, resolveProfile } from '../../model/profiles.ts';
import type { Session } from '../../model/session.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { relist } from '../ui/relist.ts';
import { PRESETS, type Preset } from './presets.ts';
import type { TaskSubject } from './subject.ts';

export const ACCESS_HINTS: Record<Access, string> = {
  read: t`It can only read.`,
  ask: t`It asks before edits, commands and the web.`,
  edit: t`It may edit this folder, and asks before commands and the web.`,
  opencode: t`It may do whatever your OpenCode configuration allows.`,
};

const EDIT = { iconPath: new vscode.ThemeIcon('edit'), tooltip: t`Edit Before Sending` };

export interface DelegateInput {
  readonly instruction: string;
  readonly preset?: Preset;
  readonly profile: string;
  /** The id of a task to run after. */
  readonly after?: string;
}

interface InputOptions {
  /** What is delegated. A symbol's name can take a while, and typing must not wait for it. */
  readonly subject: Promise<TaskSubject>;
  readonly unsent: UnsentInstruction;
  readonly profiles: ProjectSettings;
  readonly recent: readonly string[];
  readonly activeTasks: readonly Session[];
  onType(): void;
  /** Called with all that the box holds, whenever the user changes any of it. */
  onChange(unsent: UnsentInstruction): void;
}

type Item = vscode.QuickPickItem & Partial<DelegateInput>;

const section = (label: string, items: Item[]): Item[] =>
  items[0] ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];

/** The one input of Delegate. Whatever is in its box when Enter is pressed is the instruction. */
export function askForInput(options: InputOptions): Promise<DelegateInput | undefined> {
  const { promise, resolve } = Promise.withResolvers<DelegateInput | undefined>();
  const pick = vscode.window.createQuickPick<Item>();
  /** The profile that the list was made for. */
  let profile = options.unsent.profile ?? DEFAULT_PROFILE;
  /** The way to send that is highlighted while there is text. */
  let way: Item | undefined;
  let listed: Item[] = [];
  let typed = options.unsent.text;
  let isOpen = true;
  const keep = () => options.onChange({ text: typed, profile: way?.profile ?? profile, after: way?.after });

  function list(after?: string): void {
    profile = way?.profile ?? profile;
    pick.placeholder = revealHidden(
      profile === DEFAULT_PROFILE
        ? t`What should OpenCode do?`
        : t`What should OpenCode do? (profile “${profile}”)`,
    );
    listed = typed ? waysToSend(options, profile) : thingsToSend(options, profile);
    relist(pick, listed);
    // With nothing typed and nothing picked, Enter must start nothing.
    way = typed ? (listed.find((item) => item.after === after) ?? listed[0]) : undefined;
    pick.activeItems = way ? [way] : [];
  }

  function type(text: string): void {
    if (text === typed) return;
    const needsOtherList = !text || !typed;
    typed = text;
    if (needsOtherList) list();
    keep();
    options.onType();
  }

  function finish(input: DelegateInput): void {
    isOpen = false;
    resolve(input);
    pick.hide();
  }

  pick.onDidChangeValue((value) => isOpen && type(value));
  pick.onDidChangeActive(([item]) => {
    if (!isOpen || !typed || !item || item === way || !listed.includes(item)) return;
    way = item;
    keep();
  });
  pick.onDidTriggerItemButton(({ item }) => {
    pick.value = item.instruction ?? '';
    type(pick.value);
  });
  pick.onDidAccept(() => {
    // After fast typing the editor can still report a row of the list before, which counts for nothing.
    const item = pick.selectedItems.find((each) => listed.includes(each));
    if (pick.value.trim()) {
      finish({ instruction: pick.value, profile: item?.profile ?? profile, after: item?.after });
    } else if (item?.instruction) {
      finish({ instruction: item.instruction, preset: item.preset, profile });
    } else if (item?.profile) {
      way = item;
      list();
      keep();
    }
  });
  pick.onDidHide(() => {
    isOpen = false;
    resolve(undefined);
    pick.dispose();
  });

  Object.assign(pick, { title: t`Delegate …`, value: typed, ignoreFocusOut: true });
  options.subject.then(
    (subject) => {
      const name = () => isOpen && Object.assign(pick, { title: revealHidden(t`Delegate ${subject.name}`) });
      subject.onMove?.(name);
      name();
    },
    () => pick.hide(),
  );
  list(options.unsent.after);
  pick.show();
  return promise;
}

function thingsToSend({ recent, profiles }: InputOptions, current: string): Item[] {
  const presets = PRESETS.map((preset) => ({
    label: preset.label,
    description: preset.atMost === 'read' ? t`Read-only · ${preset.instruction}` : preset.instruction,
    instruction: preset.instruction,
    preset,
  }));
  const others = profileNames(profiles).filter((name) => name !== current);
  return [
    ...section(t`presets`, presets),
    ...section(
      t`recent`,
      recent.map((instruction) => ({
        label: escapeUiText(excerpt(instruction, 200)),
        instruction,
        buttons: [EDIT],
      })),
    ),
    ...section(
      t`profiles`,
      others.map((profile) => ({
        label: escapeUiText(t`Use profile “${profile}”`),
        description: escapeUiText(aboutProfile(profiles, profile, '')),
        profile,
      })),
    ),
  ];
}

/** All have one label: the editor sorts by how well a label matches the text, which must change nothing. */
function waysToSend({ profiles, activeTasks }: InputOptions, current: string): Item[] {
  const names = [current, ...profileNames(profiles).filter((name) => name !== current)];
  return [
    ...names.map((profile) => ({ profile, description: aboutProfile(profiles, profile) })),
    ...activeTasks.map(({ id, title }) => ({
      after: id,
      description: [current === DEFAULT_PROFILE ? '' : current, t`after ${quoted(title)} is done`]
        .filter(Boolean)
        .join(' · '),
    })),
  ].map((way) => ({
    ...way,
    label: t`Delegate`,
    description: escapeUiText(way.description),
    alwaysShow: true,
  }));
}

function aboutProfile(
  profiles: ProjectSettings,
  name: string,
  lead = name === DEFAULT_PROFILE ? '' : name,
): string {
  try {
    const { model, agent, access } = resolveProfile(profiles, { profile: name, caller: 'user' });
    return [lead, model, agent, ACCESS_HINTS[access]].filter(Boolean).join(' · ');
  } catch (error) {
    return messageOf(error);
  }
}
