import { expect, it } from 'vitest';
import { NO_ANSWER, tickOption, tickOwn, typeOwn, wordsOf } from '../../src/model/answer.ts';

const several = { text: 'Which?', multiple: true, options: [{ label: 'Auth' }, { label: 'Cache' }] };
const one = { ...several, multiple: false };

const typeSlowly = (question, answer, text) =>
  [...text].reduce((sofar, _, index) => typeOwn(question, sofar, text.slice(0, index + 1)), answer);

it('leaves ticks alone while an own answer passes through an option’s label', () => {
  const ticked = tickOption(several, NO_ANSWER, 'Auth');
  expect(wordsOf(typeSlowly(several, ticked, 'Auth tokens'))).toEqual(['Auth', 'Auth tokens']);
  expect(wordsOf(typeSlowly(several, ticked, 'Auth'))).toEqual(['Auth']);
  expect(typeSlowly(several, NO_ANSWER, 'Cache').ticked).toEqual([]);
});

it('keeps an own answer that is not ticked, and does not send it', () => {
  const answer = tickOwn(several, typeOwn(several, tickOption(several, NO_ANSWER, 'Cache'), 'Mine'), false);
  expect([answer.own, wordsOf(answer)]).toEqual(['Mine', ['Cache']]);
});

it('has one answer at most to a question that takes one', () => {
  const picked = tickOption(one, typeOwn(one, NO_ANSWER, ' Mine '), 'Auth');
  expect(wordsOf(picked)).toEqual(['Auth']);
  expect(wordsOf(tickOwn(one, picked))).toEqual(['Mine']);
  expect(wordsOf(typeOwn(one, picked, ''))).toEqual(['Auth']);
});
