import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import {
  type Answer,
  answersTo,
  NO_ANSWER,
  tickOption,
  tickOwn,
  typeOwn,
  wordsOf,
} from '../../model/answer.ts';
import type { Question, QuestionRequest } from '../../model/request.ts';
import { draft, editDraft } from '../state.ts';
import { ReplyButton } from './reply-button.tsx';

export function Questions({ request: { id, questions } }: { request: QuestionRequest }) {
  const answers = answersTo(questions, draft.value.answers[id]);
  const setAnswer = (index: number, answer: Answer) =>
    editDraft({ kind: 'answer', requestId: id, answers: answers.with(index, answer) });
  const words = answers.map(wordsOf);
  const isComplete = words.every((answer) => answer.length > 0);
  return (
    <>
      {questions.map((question, index) => (
        <Choices
          key={index}
          group={`${id}:${index}`}
          question={question}
          answer={answers[index] ?? NO_ANSWER}
          onAnswer={(answer) => setAnswer(index, answer)}
        />
      ))}
      <div class="actions">
        <ReplyButton
          requestId={id}
          reply={{ kind: 'answer', answers: words }}
          label={t`Answer`}
          isPrimary
          isDisabled={!isComplete}
        />
        <ReplyButton requestId={id} reply={{ kind: 'deny' }} label={t`Reject`} />
      </div>
    </>
  );
}

interface ChoicesProps {
  group: string;
  question: Question;
  answer: Answer;
  onAnswer(answer: Answer): void;
}

function Choices({ group, question, answer, onAnswer }: ChoicesProps) {
  const { text, options, multiple } = question;
  const type = multiple ? 'checkbox' : 'radio';
  return (
    <fieldset>
      <legend>{revealHidden(text)}</legend>
      {options.map(({ label, description }) => (
        <label key={label}>
          <input
            type={type}
            name={group}
            checked={answer.ticked.includes(label)}
            onChange={(event) => onAnswer(tickOption(question, answer, label, event.currentTarget.checked))}
          />
          <span>
            {revealHidden(label)} {description && <span class="muted">{revealHidden(description)}</span>}
          </span>
        </label>
      ))}
      <div class="own-answer">
        <input
          type={type}
          name={group}
          aria-label={t`Send what you typed`}
          checked={answer.isOwnTicked}
          onChange={(event) => onAnswer(tickOwn(question, answer, event.currentTarget.checked))}
        />
        <input
          aria-label={t`Your own answer`}
          placeholder={t`Your own answer`}
          value={answer.own}
          onInput={(event) => onAnswer(typeOwn(question, answer, event.currentTarget.value))}
        />
      </div>
    </fieldset>
  );
}
