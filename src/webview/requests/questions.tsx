import { useState } from 'preact/hooks';
import { t } from '../../core/l10n.ts';
import type { Question, QuestionRequest } from '../../core/request.ts';
import { revealHidden } from '../../core/text.ts';
import { draft, editDraft } from '../state.ts';
import { ReplyButton } from './reply-button.tsx';

export function Questions({ request: { id, questions } }: { request: QuestionRequest }) {
  const answers = questions.map((_, index) => draft.value.answers[id]?.[index] ?? []);
  const setAnswer = (index: number, answer: string[]) =>
    editDraft({ answers: { ...draft.value.answers, [id]: answers.with(index, answer) } });
  const isComplete = answers.every((answer) => answer.length > 0);
  return (
    <>
      {questions.map((question, index) => (
        <Choices
          key={index}
          group={`${id}:${index}`}
          question={question}
          answer={answers[index] ?? []}
          onAnswer={(answer) => setAnswer(index, answer)}
        />
      ))}
      <div class="actions">
        <ReplyButton
          requestId={id}
          reply={{ kind: 'answer', answers }}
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
  answer: string[];
  onAnswer(answer: string[]): void;
}

function Choices({ group, question: { text, options, multiple }, answer, onAnswer }: ChoicesProps) {
  const isOption = (value: string) => options.some(({ label }) => label === value);
  const [ownText, setOwnText] = useState(answer.find((value) => !isOption(value)) ?? '');

  function choose(label: string, isChosen: boolean): void {
    if (!multiple) setOwnText('');
    const others = multiple ? answer.filter((value) => value !== label) : [];
    onAnswer(isChosen ? [...others, label] : others);
  }

  function type(typed: string): void {
    const ticked = multiple ? answer.filter((value) => isOption(value) && value !== ownText.trim()) : [];
    setOwnText(typed);
    onAnswer([...new Set([...ticked, typed.trim()])].filter(Boolean));
  }

  return (
    <fieldset>
      <legend>{revealHidden(text)}</legend>
      {options.map(({ label, description }) => (
        <label key={label}>
          <input
            type={multiple ? 'checkbox' : 'radio'}
            name={group}
            checked={answer.includes(label)}
            onChange={(event) => choose(label, event.currentTarget.checked)}
          />
          <span>
            {revealHidden(label)} {description && <span class="muted">{revealHidden(description)}</span>}
          </span>
        </label>
      ))}
      <input
        aria-label={t`Your own answer`}
        placeholder={t`Your own answer`}
        value={ownText}
        onInput={(event) => type(event.currentTarget.value)}
      />
    </fieldset>
  );
}
