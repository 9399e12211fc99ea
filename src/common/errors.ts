/** The next step that the editor offers as a button. */
export type Remedy =
  | 'install-opencode'
  | 'set-opencode-path'
  | 'connect-model'
  | 'set-server-url'
  | 'set-server-password'
  | 'retry-connection'
  | 'set-hrack-path'
  | 'set-encoding'
  | 'open-folder'
  | 'trust-folder'
  | 'diagnose'
  | 'show-log';

/** A failure whose message is written for the user. */
export class UserError extends Error {
  readonly remedies: readonly Remedy[];

  constructor(message: string, ...remedies: Remedy[]) {
    super(message);
    this.remedies = remedies;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Something that the user should know, although nothing has failed. */
export class Warning extends UserError {}
