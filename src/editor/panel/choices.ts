import * as vscode from 'vscode';
import type { Catalog, Choice } from '../../core/catalog.ts';
import type { Session } from '../../core/session.ts';
import { agentItems, modelItems } from '../catalog-items.ts';
import { inert } from '../inert.ts';
import type { PanelParts } from './parts.ts';

interface Option extends vscode.QuickPickItem {
  readonly choice: Choice;
}

const OPTIONS: Record<keyof Choice, (catalog: Catalog, current: Choice) => Option[]> = {
  model: (catalog) =>
    modelItems(catalog).map((item) => ({ ...item, choice: { model: item.value, variant: undefined } })),
  variant: ({ models }, { model }) => [
    { label: 'Default', choice: { model, variant: undefined } },
    ...(models.find(({ id }) => id === model)?.variants ?? []).map((variant) => ({
      label: inert(variant),
      choice: { model, variant },
    })),
  ],
  agent: (catalog) => agentItems(catalog).map((item) => ({ ...item, choice: { agent: item.value } })),
};

/** What the next message will use: the session's own choice, overlaid with what was picked since. */
export const choiceFor = (session: Session, picked: Choice): Choice => ({
  ...session.choice,
  ...(picked.model ? { variant: undefined } : {}),
  ...picked,
});

export async function pickChoice(
  { sources, drafts }: PanelParts,
  session: Session,
  what: keyof Choice,
): Promise<void> {
  const draft = drafts.of(session.id);
  const catalog = (await sources.of(session)).catalog?.(session.folder);
  if (!catalog) return;
  const options = catalog.then((loaded) => OPTIONS[what](loaded, choiceFor(session, draft.choice)));
  const title = `Choose the ${what} for the next message`;
  const option = await vscode.window.showQuickPick(options, { title, matchOnDescription: true });
  if (option) drafts.update(draft.sessionId, { choice: { ...draft.choice, ...option.choice } });
}
