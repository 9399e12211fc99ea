import type { OutgoingMessage } from '../compose/outbox.ts';

/** What a command acts on. Rows, notification buttons and the turn view all pass one. */
export interface Target {
  readonly folder?: string;
  readonly sessionId?: string;
  readonly turnId?: string;
  readonly requestId?: string;
  readonly outgoing?: OutgoingMessage;
  /** The row that was clicked was being redrawn, so the editor cannot say which it was. */
  readonly isLost?: boolean;
}
