import * as vscode from 'vscode';
import { t } from '../../core/l10n.ts';
import type { Question, QuestionRequest, Reply } from '../../core/request.ts';
import type { Store } from '../../core/store.ts';
import { excerpt, revealHidden } from '../../core/text.ts';
import { inert } from '../inert.ts';
import type { Patchbay } from '../patchbay.ts';
import { pickWhilePending } from './quick-pick.ts';

interface Choice extends vscode.QuickPickItem {
  readonly answer: string;
}

const REJECT: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('circle-slash'),
  tooltip: t`Reject`,
};
const READ: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('open-preview'), tooltip: t`Details` };

/** Asks each question in turn. `answers` is filled as it goes, so that leaving half-way loses nothing. */
export async function askQuestions(
  store: Store,
  request: QuestionRequest,
  answers: string[][],
): Promise<Reply | 'details' | undefined> {
  for (let index = 0; ; ) {
    const question = request.questions[index];
    if (!question) return { kind: 'answer', answers };
    const step = await pickWhilePending<Choice, string[] | vscode.QuickInputButton>(
      store,
      request,
      (pick, finish) => {
        if (request.questions.length > 1)
          Object.assign(pick, { step: index + 1, totalSteps: request.questions.length });
        pick.buttons = [...(index > 0 ? [vscode.QuickInputButtons.Back] : []), READ, REJECT];
        pick.onDidTriggerButton(finish);
        offerChoices(pick, question, answers[index] ?? [], finish);
      },
    );
    if (Array.isArray(step)) answers[index++] = step;
    else if (step === vscode.QuickInputButtons.Back) index--;
    else if (step === REJECT) return { kind: 'deny' };
    else return step && 'details';
  }
}

function offerChoices(
  pick: vscode.QuickPick<Choice>,
  question: Question,
  earlier: string[],
  finish: (answer: string[]) => void,
): void {
  const options = question.options.map(({ label, description }) => ({
    label: inert(label),
    detail: description && inert(description),
    answer: label,
    alwaysShow: true,
  }));
  const isOption = (answer: string) => options.some((option) => option.answer === answer);

  function showChoices(ticked: readonly string[]): void {
    const typed = pick.value.trim();
    const own = { label: inert(typed), description: t`Your own answer`, answer: typed, alwaysShow: true };
    const hasOwn = typed !== '' && !isOption(typed);
    pick.items = hasOwn ? [own, ...options] : options;
    if (!question.multiple) return;
    pick.selectedItems = pick.items.filter((item) => item === own || ticked.includes(item.answer));
  }

  pick.title = revealHidden(excerpt(question.text, 300));
  pick.placeholder = question.multiple
    ? t`Tick any, or type your own answer`
    : t`Pick one, or type your own answer`;
  pick.canSelectMany = question.multiple;
  pick.value = earlier.find((answer) => !isOption(answer)) ?? '';
  showChoices(earlier);
  pick.onDidChangeValue(() => showChoices(pick.selectedItems.map(({ answer }) => answer)));
  pick.onDidAccept(() => {
    // The list lags behind fast typing, so free text is read from the box itself.
    const typed = pick.value.trim();
    const ticked = pick.selectedItems.map(({ answer }) => answer).filter(isOption);
    const answer = typed && (question.multiple || ticked.length === 0) ? new Set([...ticked, typed]) : ticked;
    if ([...answer].length > 0) finish([...answer]);
  });
}

/** Asks a request's questions, starting from the answers in the draft and leaving them there. */
export async function askFromDraft(
  { store, drafts }: Pick<Patchbay, 'store' | 'drafts'>,
  request: QuestionRequest,
): Promise<Reply | 'details' | undefined> {
  const rootId = store.rootOf(request.sessionId)?.id ?? request.sessionId;
  const answers = [...(drafts.of(rootId).answers[request.id] ?? [])];
  const reply = await askQuestions(store, request, answers);
  drafts.update(rootId, { answers: { ...drafts.of(rootId).answers, [request.id]: answers } });
  return reply;
}
