import * as vscode from 'vscode';
import { t } from '../../common/l10n.ts';
import { revealHidden } from '../../common/text.ts';
import { deliveryOf } from '../../compose/delivery.ts';
import type { OutgoingMessage } from '../../compose/outbox.ts';
import type { Pending } from '../../compose/stored-drafts.ts';
import type { Session } from '../../model/session.ts';
import { textReader } from '../workspace/text-reader.ts';
import { catalogFor } from './catalog.ts';
import type { PanelParts } from './parts.ts';

export const outgoingMessageOf = (
  { engine }: PanelParts,
  session: Session,
  message: Pending,
): OutgoingMessage => ({
  messageId: message.id,
  prepare: () =>
    deliveryOf(session, message, {
      ...textReader,
      commands: async () => (await catalogFor(engine, session))?.commands ?? [],
      confirm,
    }),
});

function confirm(name: string, caveat: string): Thenable<unknown> {
  const detail = t`${caveat} The session's access level cannot hold that back.`;
  return vscode.window.showWarningMessage(revealHidden(t`Run /${name}?`), { modal: true, detail }, t`Run`);
}
