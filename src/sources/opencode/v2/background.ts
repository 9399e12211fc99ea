import type * as Wire from '@opencode/client';
import * as z from 'zod/mini';
import { t } from '../../../common/l10n.ts';
import { noticeAside } from '../metadata.ts';
import { named } from '../notice-texts.ts';
import type { Aside } from '../server.ts';

const id = z.optional(z.string());

/** A call that has returned while its command or subagent goes on. */
const Backgrounded = z.object({
  state: z.object({
    status: z.literal('completed'),
    metadata: z.object({ status: z.literal('running'), shellID: id, sessionID: id }),
  }),
});
const Report = z.object({
  shellID: id,
  childID: id,
  state: z.string(),
  exit: z.catch(z.optional(z.number()), undefined),
});

export const startedBy = ({ content }: Wire.SessionMessageAssistant): string[] =>
  content.flatMap((part) => {
    const work = Backgrounded.safeParse(part).data?.state.metadata;
    return work?.shellID ?? work?.sessionID ?? [];
  });

/** The message with which the end of background work wakes the model. */
export function backgroundReportOf({
  id,
  time,
  metadata,
  description = '',
}: Wire.SessionMessageSynthetic): Aside[] {
  const report = Report.safeParse(metadata).data;
  const settles = report?.shellID ?? report?.childID;
  if (!report || !settles) return [];
  const name = named([description]);
  const text =
    report.exit !== undefined
      ? t`${name} ended with exit code ${report.exit}.`
      : report.state === 'completed'
        ? t`${name} has finished.`
        : t`${name} did not finish.`;
  return [{ ...noticeAside(id, time.created, { text }), settles }];
}
