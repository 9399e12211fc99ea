import type { EngineClient } from '../client/engine-client.ts';
import { UserError } from '../common/errors.ts';
import { revealHidden } from '../common/text.ts';
import type { Reply } from '../model/reply.ts';
import type { Question, Request } from '../model/request.ts';
import { askerOf, targetOf } from '../model/request-summary.ts';
import type { Store } from '../model/store.ts';
import { findRequest } from './ids.ts';
import { indented, printJson, printProgress, printResult } from './output.ts';
import type { JsonOption } from './show.ts';

/** All that is asked, however long. Nothing is ever allowed from a shortened text. */
function wholeTextOf(store: Store, request: Request): string {
  const asker = askerOf(store, request);
  if (request.kind === 'question')
    return `${asker} asks: ${request.questions.map(({ text }) => text).join('\n')}`;
  const folder = store.session(request.sessionId)?.folder ?? '';
  const acts = request.subjects
    .map((subject) => `${subject.verb}: ${targetOf(subject, folder)}`)
    .join(', and ');
  const wish = acts ? `${request.doubt ? 'may want' : 'wants'} to ${acts}` : 'needs a permission';
  return [`${asker} ${wish}`, request.doubt, request.note].filter(Boolean).join('\n');
}

export const optionsOf = ({ options }: Question): string[] =>
  options.map(
    ({ label, description }, index) => `${index + 1}. ${label}${description ? ` (${description})` : ''}`,
  );

/** Every line is indented, so that no text of an agent's can pass for another request. */
export function describeRequest(store: Store, request: Request): string {
  const details =
    request.kind === 'question'
      ? request.questions.flatMap((question) => [
          ...(request.questions.length > 1 ? [question.text] : []),
          ...optionsOf(question),
        ])
      : request.subjects.flatMap(({ patch }) => patch?.trimEnd() ?? []);
  return indented([wholeTextOf(store, request), ...details].join('\n'));
}

export async function listRequests(client: EngineClient, { json }: JsonOption): Promise<void> {
  await client.call('sources.whenCurrent', {});
  const { store } = client;
  const listed = store.requests.map((request) => ({
    id: request.id,
    summary: wholeTextOf(store, request),
    sessionId: store.rootOf(request.sessionId)?.id,
    kind: request.kind,
    ...(request.kind === 'question' && { questions: request.questions }),
  }));
  if (json) printJson(listed);
  else if (listed.length === 0) printProgress('No request is waiting.');
  else
    printResult(
      revealHidden(store.requests.map((each) => `${each.id}\n${describeRequest(store, each)}`).join('\n\n')),
    );
}

export async function reply(
  client: EngineClient,
  given: string,
  replyTo: (request: Request) => Reply,
): Promise<void> {
  const request = await findRequest(client, given);
  const root = client.store.rootOf(request.sessionId);
  if (
    (await client.call('request.reply', { requestId: request.id, reply: replyTo(request) })) ===
    'already-answered'
  )
    throw new UserError('That request was already answered.');
  const { state, detail } = client.store.session(root?.id ?? '') ?? {};
  if (state === 'queued' && detail) printProgress(detail);
}

/** An option's label in any case or its number, or else the user's own words. Commas join several. */
export function choicesIn({ options, multiple }: Question, text: string): string[] {
  const labelOf = (word: string) =>
    options.find(({ label }) => label.toLowerCase() === word.trim().toLowerCase())?.label ??
    (/^\s*\d+\s*$/.test(word) ? options[Number(word) - 1]?.label : undefined);
  const separator = /^[\d\s,]+$/.test(text) ? /[\s,]+/ : ',';
  const labels = (multiple && !labelOf(text) ? text.trim().split(separator) : [text]).map(labelOf);
  return labels.every((label) => label !== undefined) ? labels : [text.trim()].filter(Boolean);
}

/** One word for each question. For a lone question all words are its answer. */
export function answerFrom(request: Request, words: readonly string[]): Reply {
  if (request.kind !== 'question') return { kind: 'answer', answers: [] };
  const [only, another] = request.questions;
  if (only && !another) {
    const texts = only.multiple ? words : [words.join(' ')];
    return { kind: 'answer', answers: [texts.flatMap((text) => choicesIn(only, text))] };
  }
  const answers = words.map((text, index) =>
    request.questions[index] ? choicesIn(request.questions[index], text) : [text],
  );
  return { kind: 'answer', answers };
}
