import type { FormCreated, FormInfo, FormValue } from '@opencode/client';
import * as z from 'zod/mini';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Question } from '../../../model/request.ts';
import type { PendingQuestion, PendingRequest } from '../server.ts';

type Form = FormInfo | FormCreated['data']['form'];
type Field = Form['fields'][number];

/** Stands for the session in the forms of MCP servers. */
const GLOBAL = 'global';
const Elicitation = z.catch(
  z.object({ message: z.optional(z.string()), server: z.optional(z.string()) }),
  {},
);

const YES_OR_NO = [
  { label: t`Yes`, value: true },
  { label: t`No`, value: false },
];

const shownFields = (form: Form): Field[] =>
  form.fields.filter((field) => !('hidden' in field && field.hidden));

function optionsOf(field: Field): { label: string; value: string | boolean; description?: string }[] {
  // Such a field has the user visit a page, and takes only word that they have.
  if (field.type === 'external') return [{ label: t`Done`, value: true }];
  return field.type === 'boolean' ? YES_OR_NO : ('options' in field && field.options) || [];
}

export function questionOf(form: Form, folder: string | undefined): PendingRequest {
  const { message, server } = Elicitation.parse(form.metadata);
  const isGlobal = form.sessionID === GLOBAL;
  const fields = shownFields(form);
  function textOf(field: Field): string {
    const name = message && fields.length === 1 ? undefined : (field.title ?? field.key);
    const text = [message, field.description ?? name, 'url' in field && field.url].filter(Boolean).join(' ');
    return server ? t`${text} (from the MCP server “${server}”)` : text;
  }
  return {
    kind: 'question',
    id: form.id,
    sessionId: form.sessionID,
    mcp: isGlobal && folder ? { server: server ?? '', folder } : undefined,
    questions: fields.map(
      (field): Question => ({
        header: isGlobal ? form.title : (field.title ?? form.title),
        text: textOf(field),
        options: optionsOf(field).map(({ label, description }) => ({ label, description })),
        multiple: field.type === 'multiselect',
      }),
    ),
  };
}

/** How to name a form in a call. One that belongs to no session is found only by its folder. */
export const addressOf = ({ id: formID, sessionId, mcp }: PendingQuestion) =>
  mcp
    ? {
        target: { sessionID: GLOBAL, formID },
        options: { headers: { 'x-opencode-directory': encodeURIComponent(mcp.folder) } },
      }
    : { target: { sessionID: sessionId, formID } };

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
    if (Number.isNaN(Number(first))) throw new UserError(t`“${field.title ?? field.key}” takes a number.`);
    return [[field.key, Number(first)]];
  });
  return Object.fromEntries(entries);
}
