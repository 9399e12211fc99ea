import type { UserError } from '../common/errors.ts';
import type { Log } from '../common/log.ts';
import type { Extras } from '../model/message.ts';
import type { Reply } from '../model/reply.ts';
import type { Request } from '../model/request.ts';
import type { Session } from '../model/session.ts';
import type { SourceStore } from '../model/source-store.ts';
import type { Env } from '../platform/env.ts';

/**
 * Commands on their way back to an agent. What comes of them arrives through the store.
 * A method fails with a UserError, and is called only when the session says that it can do it.
 */
export interface Source {
  /** Merges the newest turns, or the page before those held, into the session's transcript. */
  loadTurns(session: Session, page: 'newest' | 'older'): Promise<void>;
  /** Resolves once the agent has the text. On failure the caller gives it back to the user. */
  send(session: Session, text: string, extras?: Extras): Promise<void>;
  /** The request has left the store when this resolves. */
  reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'>;
  rename(session: Session, title: string): Promise<void>;
  /** Closes or deletes, whichever the session can do. */
  remove(session: Session): Promise<void>;
  stop?(session: Session): Promise<void>;
  /** Reaches the agent at its next step, and starts no turn. */
  tellAgent?(session: Session, text: string): Promise<void>;
  /** The user is typing to this session. Whatever sending needs can be fetched now. */
  anticipate?(session: Session): void;
  /** A new session with this one's turns up to and including that one, at the same access level. */
  fork?(session: Session, turnId?: string): Promise<Session>;
  compact?(session: Session): Promise<void>;
  requestMode?(session: Session, mode: 'plan' | 'build'): Promise<void>;
  /** What was found and what was tried, a line each, with no secret. */
  diagnose(): Promise<string[]>;
  dispose(): Promise<void>;
}

/** What every source is given. */
export interface SourceHost {
  readonly store: SourceStore;
  readonly log: Log;
  /** The folder of the engine's data. */
  readonly storage: string;
  /** The environment in which to look for programs and to start them. */
  readonly env: Env;
  /** Tells the user of a failure that no command is waiting for. */
  report(problem: UserError): void;
}
