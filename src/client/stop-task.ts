import { waitFor } from '../common/wait-for.ts';
import type { EngineClient } from './engine-client.ts';

/** Stops a task that may still be on its way to the queue. */
export async function stopOnceKnown(
  client: EngineClient,
  taskId: string,
  submitting: Promise<unknown>,
): Promise<void> {
  await Promise.race([submitting, waitFor([client.store.onSession], () => client.store.session(taskId))]);
  await client.call('session.stop', { sessionId: taskId });
}
