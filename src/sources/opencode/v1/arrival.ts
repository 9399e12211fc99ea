import { setTimeout as sleep } from 'node:timers/promises';
import type { OpencodeClient } from '@opencode-ai/sdk/v2/client';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { SessionInfo } from '../server.ts';
import { endingOfError } from './wire.ts';

/** A failed call says only "unexpected error". The event with its cause is sent first, but on another socket. */
const CAUSE_MS = 500;
/** An accepted prompt that is neither recorded nor refused by then is left to the session's state to explain. */
const SILENCE_MS = 30_000;

/**
 * Makes a call that adds a message to a session, and resolves once OpenCode has recorded that message.
 * The call itself cannot tell: a command answers only when its turn is over, and a prompt before it is read.
 */
export async function untilRecorded(
  client: OpencodeClient,
  { id, folder }: SessionInfo,
  call: () => Promise<unknown>,
): Promise<void> {
  const done = new AbortController();
  // The folder's stream has subscribed by the time that it says it is connected. The global one has not.
  const { stream } = await client.event.subscribe(
    { directory: folder },
    { sseMaxRetryAttempts: 1, signal: done.signal },
  );

  const cause = Promise.withResolvers<string>();

  /** False if the stream ends first. Leaving a `for await` would leave the client's socket open. */
  async function watch(): Promise<boolean> {
    for (let next = await stream.next(); !next.done; next = await stream.next()) {
      const event = next.value;
      if (event.type === 'message.updated') {
        const { info } = event.properties;
        // An earlier prompt is announced again, with a summary, after its turn.
        if (info.sessionID === id && info.role === 'user' && !info.summary) return true;
      } else if (event.type === 'session.error' && event.properties.sessionID === id) {
        const { error } = event.properties;
        const reason = error && endingOfError(error)?.reason;
        if (reason) cause.resolve(reason);
      }
    }
    return false;
  }

  try {
    await stream.next();
    const calling = call();
    const recording = watch().then((isRecorded) => isRecorded || calling);
    // An error counts only once the call is over: a command goes on after a file that it cannot read.
    const causeWithin = async (ms: number) => {
      const reason = await Promise.race([cause.promise, sleep(ms, undefined, { signal: done.signal })]);
      if (reason) throw new UserError(t`OpenCode failed: ${reason}`);
    };
    const ending = calling.then(
      () => causeWithin(SILENCE_MS),
      (error) => causeWithin(CAUSE_MS).then(() => Promise.reject(error)),
    );
    await Promise.race([recording, ending]);
  } finally {
    done.abort();
  }
}
