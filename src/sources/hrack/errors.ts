import { type Remedy, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';

/** A failure with HRack's own error code, or one of Patchbay's for what goes wrong on the way there. */
export class BridgeError extends UserError {
  readonly code: string;

  constructor(code: string, message: string, ...remedies: Remedy[]) {
    super(message, ...remedies);
    this.code = code;
  }
}

export const hasCode = (error: unknown, ...codes: string[]): error is BridgeError =>
  error instanceof BridgeError && codes.includes(error.code);

export function refused({ code, message }: { code: string; message: string }): BridgeError {
  if (code !== 'unauthorized') return new BridgeError(code, t`HRack refused: ${message}`, 'diagnose');
  return new BridgeError(
    code,
    t`HRack did not accept its bridge token. If HRack keeps its data in another folder, start the editor with the same HRACK_USER_DATA_DIR.`,
    'diagnose',
  );
}

export const notRunning = (): BridgeError =>
  new BridgeError('not-running', t`HRack is not running. Open it, then try again.`, 'retry-connection');

export const connectionLost = (): BridgeError =>
  new BridgeError('lost', t`The connection to HRack ended before it answered.`, 'retry-connection');

export const noAnswer = (): BridgeError =>
  new BridgeError('no-answer', t`HRack did not answer in time.`, 'retry-connection');

export const unreadable = (): BridgeError =>
  new BridgeError(
    'unreadable',
    t`HRack sent something cut short or malformed, so Patchbay may not show all that its tabs do.`,
    'diagnose',
  );
