import type { Question } from './request.ts';

/** The answer to one question as far as it has got. The card and the quick pick both show and change it. */
export interface Answer {
  /** Labels of options. */
  readonly ticked: readonly string[];
  /** The user's own words. They are kept while they are not ticked, but not sent. */
  readonly own: string;
  readonly isOwnTicked: boolean;
}

export const NO_ANSWER: Answer = { ticked: [], own: '', isOwnTicked: false };

/** One answer for each question. The first format of drafts kept own words among the ticked labels. */
export const answersTo = (questions: readonly Question[], kept: readonly Answer[] = []): Answer[] =>
  questions.map(({ options }, index) => {
    const answer = kept[index] ?? NO_ANSWER;
    const ticked = answer.ticked.filter((each) => options.some(({ label }) => label === each));
    const own = answer.ticked.find((each) => !ticked.includes(each));
    return own === undefined ? answer : { ticked, own, isOwnTicked: true };
  });

export function tickOption({ multiple }: Question, answer: Answer, label: string, isOn = true): Answer {
  const others = multiple ? answer.ticked.filter((each) => each !== label) : [];
  return {
    ...answer,
    ticked: isOn ? [...others, label] : others,
    isOwnTicked: multiple && answer.isOwnTicked,
  };
}

export const tickOwn = ({ multiple }: Question, answer: Answer, isOn = true): Answer => ({
  ...answer,
  ticked: multiple || !isOn ? answer.ticked : [],
  isOwnTicked: isOn,
});

/** Typing ticks the own answer, and emptying its box unticks it. */
export const typeOwn = (question: Question, answer: Answer, own: string): Answer =>
  tickOwn(question, { ...answer, own }, own.trim() !== '');

/** What the agent is sent. Empty while the question is open. */
export const wordsOf = ({ ticked, own, isOwnTicked }: Answer): string[] => [
  ...new Set(isOwnTicked && own.trim() ? [...ticked, own.trim()] : ticked),
];
