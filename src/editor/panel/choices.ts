import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { type Catalog, type Choice, nextChoice } from '../../model/catalog.ts';
import type { Session } from '../../model/session.ts';
import { agentItems, modelItems } from '../ui/catalog-items.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { catalogFor } from './catalog.ts';
import type { PanelParts } from './parts.ts';

interface Option extends vscode.QuickPickItem {
  readonly choice: Choice;
}

const OPTIONS: Record<keyof Choice, (catalog: Catalog, current: Choice) => Option[]> = {
  model: (catalog) =>
    modelItems(catalog).map((item) => ({ ...item, choice: { model: item.value, variant: undefined } })),
  variant: ({ models }, { model }) => [
    { label: t`Default`, choice: { model, variant: undefined } },
    ...(models.find(({ id }) => id === model)?.variants ?? []).map((variant) => ({
      label: escapeUiText(variant),
      choice: { model, variant },
    })),
  ],
  agent: (catalog) => agentItems(catalog).map((item) => ({ ...item, choice: { agent: item.value } })),
};

const TITLES: Record<keyof Choice, string> = {
  model: t`Choose the model for the next message`,
  variant: t`Choose the variant for the next message`,
  agent: t`Choose the agent for the next message`,
};

export async function pickChoice(
  { engine, drafts }: PanelParts,
  session: Session,
  what: keyof Choice,
): Promise<void> {
  const draft = drafts.of(session.id);
  const catalog = catalogFor(engine, session);
  const options = catalog.then((loaded) =>
    loaded ? OPTIONS[what](loaded, nextChoice(session.choice, draft.choice, loaded.agents)) : [],
  );
  const option = await vscode.window.showQuickPick(options, {
    title: TITLES[what],
    matchOnDescription: true,
  });
  if (option) drafts.update(draft.sessionId, { choice: { ...draft.choice, ...option.choice } });
}
