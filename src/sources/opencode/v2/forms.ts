import type { FormCreated, FormInfo, FormValue } from '@opencode/client';
import { t } from '../../../core/l10n.ts';
import { Problem } from '../../../core/problem.ts';
import type { Question } from '../../../core/request.ts';
import type { Ask } from '../server.ts';

type Form = FormInfo | FormCreated['data']['form'];
type Field = Form['fields'][number];

const YES_OR_NO = [
  { label: t`Yes`, value: true },
  { label: t`No`, value: false },
];

const shownFields = (form: Form): Field[] =>
  form.fields.filter((field) => !('hidden' in field && field.hidden));

const optionsOf = (field: Field): { label: string; value: string | boolean; description?: string }[] =>
  field.type === 'boolean' ? YES_OR_NO : ('options' in field && field.options) || [];

export const questionOf = (form: Form): Ask => ({
  kind: 'question',
  id: form.id,
  sessionId: form.sessionID,
  questions: shownFields(form).map(
    (field): Question => ({
      header: field.title ?? form.title,
      text: [field.description ?? field.title ?? field.key, 'url' in field && field.url]
        .filter(Boolean)
        .join(' '),
      options: optionsOf(field).map(({ label, description }) => ({ label, description })),
      multiple: field.type === 'multiselect',
    }),
  ),
});

/** Turns the chosen labels and free text into the values that each field takes. */
export function answerTo(form: Form, answers: readonly (readonly string[])[]): Record<string, FormValue> {
  const entries = shownFields(form).flatMap((field, index): [string, FormValue][] => {
    const values = (answers[index] ?? []).map(
      (text) => optionsOf(field).find(({ label }) => label === text)?.value ?? text,
    );
    const [first] = values;
    if (field.type === 'multiselect') return [[field.key, values.map(String)]];
    if (first === undefined) return [];
    if (field.type !== 'number' && field.type !== 'integer') return [[field.key, first]];
    if (Number.isNaN(Number(first))) throw new Problem(t`“${field.title ?? field.key}” takes a number.`);
    return [[field.key, Number(first)]];
  });
  return Object.fromEntries(entries);
}
