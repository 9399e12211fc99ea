import { resolve } from 'node:path';
import type { EngineClient } from '../client/engine-client.ts';
import { stopOnceKnown } from '../client/stop-task.ts';
import { messageOf } from '../common/errors.ts';
import { excerpt } from '../common/text.ts';
import type { Access } from '../model/access.ts';
import { holdsMessages, requireFollowUpFits } from '../model/draft.ts';
import { isActive } from '../model/session.ts';
import { newTaskId } from '../model/task-id.ts';
import { Progress, until } from './follow.ts';
import { findSession } from './ids.ts';
import { withText } from './input.ts';
import type { ExitCode } from './output.ts';
import { EXIT, printProgress, printResult } from './output.ts';
import type { JsonOption } from './show.ts';
import { printOutcome, show } from './show.ts';

export interface RunOptions extends JsonOption {
  readonly folder?: string;
  readonly profile?: string;
  readonly model?: string;
  readonly access?: Access;
  readonly detach?: boolean;
}

export async function run(client: EngineClient, words: string[], options: RunOptions): Promise<ExitCode> {
  const { folder = '.', profile, model, access, detach } = options;
  const id = newTaskId();
  await withText(words, async (prompt) => {
    const request = {
      id,
      folder: resolve(folder),
      title: excerpt(prompt, 80),
      prompt,
      profile,
      model,
      access,
    };
    const submitting = client.call('task.submit', { ...request, files: [], caller: 'user' });
    // A second Ctrl+C ends this command, as no listener is left.
    process.once('SIGINT', () => {
      printProgress('Stopping the task.');
      stopOnceKnown(client, id, submitting).catch((error) =>
        printProgress(`It was not stopped: ${messageOf(error)}`),
      );
    });
    await submitting;
  });
  if (!detach) {
    printProgress(id);
    return follow(client, id, options);
  }
  if (options.json) await show(client, id, options);
  else printResult(id);
  return EXIT.success;
}

export async function wait(client: EngineClient, given: string, options: JsonOption): Promise<ExitCode> {
  return follow(client, (await findSession(client, given)).id, options);
}

async function follow(client: EngineClient, id: string, options: JsonOption): Promise<ExitCode> {
  const progress = new Progress(client, id);
  await until(client, id, ({ state }) => !isActive(state)).finally(() => progress.dispose());
  return printOutcome(client, id, options);
}

/** As in the editor, a message for an agent at work waits for its turn to be done. */
export function send(client: EngineClient, given: string, words: string[]): Promise<void> {
  return withText(words, async (text) => {
    const session = await findSession(client, given);
    if (holdsMessages(session)) {
      printProgress('The message is sent once the current turn is done.');
      requireFollowUpFits(await until(client, session.id, (now) => !holdsMessages(now)));
    }
    await client.call('session.send', { sessionId: session.id, text });
  });
}

export async function stop(client: EngineClient, given: string): Promise<void> {
  const { id, state } = await findSession(client, given);
  if (isActive(state)) await client.call('session.stop', { sessionId: id });
  else printProgress(`Nothing was running: it is ${state}.`);
}
