import * as vscode from 'vscode';
import type { Access } from '../../core/access.ts';
import { t } from '../../core/l10n.ts';
import { messageOf } from '../../core/problem.ts';
import { excerpt, revealHidden } from '../../core/text.ts';
import { PRESETS, type Preset } from '../../tasks/presets.ts';
import { DEFAULT_PROFILE, type ProfileSettings, profileNamed, profileNames } from '../../tasks/profiles.ts';
import type { Task } from '../../tasks/task.ts';
import { inert } from '../inert.ts';
import { quoted } from '../requests/wording.ts';

export const ACCESS_HINTS: Record<Access, string> = {
  read: t`It can only read.`,
  ask: t`It asks before edits, commands and the web.`,
  edit: t`It may edit this folder, and asks before commands and the web.`,
  opencode: t`It may do whatever your OpenCode configuration allows.`,
};

const EDIT = { iconPath: new vscode.ThemeIcon('edit'), tooltip: t`Edit Before Sending` };

export interface Wish {
  readonly instruction: string;
  readonly preset?: Preset;
  readonly profile: string;
  /** The id of a task to run after. */
  readonly after?: string;
}

interface Question {
  /** What is delegated. A symbol's name can take a while, and typing must not wait for it. */
  readonly name: Promise<string>;
  readonly text: string;
  readonly profile: string;
  readonly profiles: ProfileSettings;
  readonly recent: readonly string[];
  readonly activeTasks: readonly Task[];
  onType(): void;
  /** Called with what was typed if the input closes without sending it. */
  onDismiss(text: string): void;
}

type Item = vscode.QuickPickItem & Partial<Wish>;

const section = (label: string, items: Item[]): Item[] =>
  items[0] ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];

/** The one input of Delegate. Whatever is in its box when Enter is pressed is the instruction. */
export function askForWish(question: Question): Promise<Wish | undefined> {
  const { promise, resolve } = Promise.withResolvers<Wish | undefined>();
  const pick = vscode.window.createQuickPick<Item>();
  let { profile } = question;
  let wasTyping: boolean | undefined;
  let wish: Wish | undefined;

  function list(): void {
    wasTyping = pick.value !== '';
    pick.placeholder = revealHidden(
      profile === DEFAULT_PROFILE
        ? t`What should OpenCode do?`
        : t`What should OpenCode do? (profile “${profile}”)`,
    );
    pick.items = wasTyping ? waysToSend(question, profile) : thingsToSend(question, profile);
    // With nothing typed and nothing picked, Enter must start nothing.
    if (!wasTyping) pick.activeItems = [];
  }

  pick.onDidChangeValue(question.onType);
  pick.onDidChangeValue((value) => wasTyping === (value !== '') || list());
  pick.onDidTriggerItemButton(({ item }) => {
    pick.value = item.instruction ?? '';
    list();
  });
  pick.onDidAccept(() => {
    const [item] = pick.selectedItems;
    // After fast typing the list can still be that of the empty box, so only the box is believed.
    if (pick.value.trim()) {
      const way = item?.alwaysShow ? item : undefined;
      wish = { instruction: pick.value, profile: way?.profile ?? profile, after: way?.after };
    } else if (item?.instruction && !pick.value) {
      wish = { instruction: item.instruction, preset: item.preset, profile };
    } else if (item?.profile) {
      profile = item.profile;
      list();
    }
    if (!wish) return;
    resolve(wish);
    pick.hide();
  });
  pick.onDidHide(() => {
    if (!wish) question.onDismiss(pick.value);
    resolve(undefined);
    pick.dispose();
  });

  Object.assign(pick, { title: t`Delegate …`, value: question.text, ignoreFocusOut: true });
  question.name.then(
    (name) => Object.assign(pick, { title: revealHidden(t`Delegate ${name}`) }),
    () => pick.hide(),
  );
  list();
  pick.show();
  return promise;
}

function thingsToSend({ recent, profiles }: Question, current: string): Item[] {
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
        label: inert(excerpt(instruction, 200)),
        instruction,
        buttons: [EDIT],
      })),
    ),
    ...section(
      t`profiles`,
      others.map((profile) => ({
        label: inert(t`Use profile “${profile}”`),
        description: inert(aboutProfile(profiles, profile, '')),
        profile,
      })),
    ),
  ];
}

/** All have one label: the editor sorts by how well a label matches the text, which must change nothing. */
function waysToSend({ profiles, activeTasks }: Question, current: string): Item[] {
  const names = [current, ...profileNames(profiles).filter((name) => name !== current)];
  return [
    ...names.map((profile) => ({ profile, description: aboutProfile(profiles, profile) })),
    ...activeTasks.map(({ id, title }) => ({ after: id, description: t`after ${quoted(title)} is done` })),
  ].map((way) => ({ ...way, label: t`Delegate`, description: inert(way.description), alwaysShow: true }));
}

function aboutProfile(
  profiles: ProfileSettings,
  name: string,
  lead = name === DEFAULT_PROFILE ? '' : name,
): string {
  try {
    const { model, agent, access } = profileNamed(profiles, name);
    return [lead, model, agent, ACCESS_HINTS[access]].filter(Boolean).join(' · ');
  } catch (error) {
    return messageOf(error);
  }
}
