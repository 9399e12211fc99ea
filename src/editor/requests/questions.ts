import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import type { Drafts } from '../../compose/drafts.ts';
import { type Answer, NO_ANSWER, tickOption, typeOwn, wordsOf } from '../../model/answer.ts';
import type { Reply } from '../../model/reply.ts';
import type { Question, QuestionRequest } from '../../model/request.ts';
import { askerOf } from '../../model/request-summary.ts';
import type { Store } from '../../model/store.ts';
import { escapeUiText } from '../ui/escape-text.ts';
import { relist } from '../ui/relist.ts';
import { pickWhilePending } from './quick-pick.ts';

/** A longer title would push the options off the screen. The card has room for any. */
const MAX_TITLE = 1000;

interface Row extends vscode.QuickPickItem {
  /** The label of the option that it stands for. */
  readonly option?: string;
}

const REJECT: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('circle-slash'),
  tooltip: t`Reject`,
};
const READ: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('open-preview'), tooltip: t`Details` };

/** Asks each question in turn. Every change goes to the draft at once, so the card shows it and leaving loses nothing. */
export async function askFromDraft(
  store: Store,
  drafts: Drafts,
  request: QuestionRequest,
): Promise<Reply | 'details' | undefined> {
  const { id: requestId, sessionId, questions } = request;
  if (questions.some(({ text }) => text.length > MAX_TITLE)) return 'details';
  for (let index = 0; ; ) {
    const answers = drafts.answersTo(request);
    // An earlier answer may have been emptied on the card meanwhile.
    if (index >= questions.length) index = answers.findIndex((answer) => wordsOf(answer).length === 0);
    const question = questions[index];
    if (!question) return { kind: 'answer', answers: answers.map(wordsOf) };
    const at = index;
    const keep = (answer: Answer) =>
      drafts.edit(sessionId, {
        kind: 'answer',
        requestId,
        answers: drafts.answersTo(request).with(at, answer),
      });
    const step = await pickWhilePending<Row, 'next' | vscode.QuickInputButton>(
      store,
      request,
      (pick, finish) => {
        if (questions.length > 1) Object.assign(pick, { step: at + 1, totalSteps: questions.length });
        pick.title = revealHidden(t`${askerOf(store, request)} asks: ${question.text}`);
        pick.buttons = [...(at > 0 ? [vscode.QuickInputButtons.Back] : []), READ, REJECT];
        pick.onDidTriggerButton(finish);
        const shown = (question.multiple ? offerSeveral : offerOne)(
          pick,
          question,
          answers[at] ?? NO_ANSWER,
          keep,
        );
        pick.onDidAccept(() => {
          if (wordsOf(shown()).length === 0) return;
          keep(shown());
          finish('next');
        });
      },
    );
    if (step === 'next') index++;
    else if (step === vscode.QuickInputButtons.Back) index--;
    else if (step === REJECT) return { kind: 'deny' };
    else return step && 'details';
  }
}

/** Fills the quick pick from an answer, and returns a way to read the answer that it shows when it is accepted. */
type Offer = (
  pick: vscode.QuickPick<Row>,
  question: Question,
  earlier: Answer,
  keep: (answer: Answer) => void,
) => () => Answer;

const optionRows = ({ options }: Question): Row[] =>
  options.map(({ label, description }) => ({
    label: escapeUiText(label),
    detail: description && escapeUiText(description),
    option: label,
    alwaysShow: true,
  }));

/** Its rows never change, so no tick can be lost to typing. */
const offerSeveral: Offer = (pick, question, earlier, keep) => {
  const own: Row = { label: t`Your own answer`, description: t`as typed above`, alwaysShow: true };
  const shown = () => ({
    ticked: pick.selectedItems.flatMap(({ option }) => option ?? []),
    own: pick.value,
    isOwnTicked: pick.selectedItems.includes(own),
  });
  const tick = ({ ticked, isOwnTicked }: Answer) => {
    pick.selectedItems = pick.items.filter(({ option }) =>
      option === undefined ? isOwnTicked : ticked.includes(option),
    );
  };
  pick.placeholder = t`Tick any, or type your own answer`;
  pick.canSelectMany = true;
  pick.items = [...optionRows(question), own];
  pick.value = earlier.own;
  tick(earlier);
  let typed = earlier.own;
  pick.onDidChangeSelection(() => keep(shown()));
  pick.onDidChangeValue((value) => {
    // The editor also reports the value that it was given above.
    if (value === typed) return;
    typed = value;
    const answer = typeOwn(question, shown(), value);
    if (answer.isOwnTicked !== shown().isOwnTicked) tick(answer);
    keep(answer);
  });
  return shown;
};

const offerOne: Offer = (pick, question, earlier, keep) => {
  const options = optionRows(question);
  // The editor moves a row whose label matches the text to the top, where Enter would take it. Icons match nothing.
  const whileTyping: Row[] = [
    { label: '$(edit)', description: t`Your own answer`, alwaysShow: true },
    ...options.map((row) => ({ ...row, label: '$(circle-large)', description: row.label })),
  ];
  const isTyping = () => pick.value.trim() !== '';
  const rows = () => (isTyping() ? whileTyping : options);
  let own = earlier.own;
  const answerAt = (row?: Row): Answer => {
    if (row?.option !== undefined && rows().includes(row))
      return tickOption(question, { ...earlier, own }, row.option);
    return isTyping() ? typeOwn(question, earlier, pick.value) : { ...NO_ANSWER, own };
  };

  pick.placeholder = t`Pick one, or type your own answer`;
  pick.value = earlier.isOwnTicked ? earlier.own : '';
  let [typed, listed] = [pick.value, rows()];
  pick.items = listed;
  let active =
    listed.find(({ option }) => option !== undefined && earlier.ticked.includes(option)) ?? listed[0];
  pick.activeItems = active ? [active] : [];
  pick.onDidChangeValue((value) => {
    if (value === typed) return;
    [typed, own] = [value, value];
    if (listed !== rows()) relist(pick, rows());
    listed = rows();
    active = listed[0];
    keep(answerAt());
  });
  // The row that the editor highlights by itself is no choice yet. One that the user moves to is.
  pick.onDidChangeActive(([row]) => {
    if (!row || row === active || !listed.includes(row)) return;
    active = row;
    keep(answerAt(row));
  });
  return () => answerAt(pick.selectedItems[0]);
};
