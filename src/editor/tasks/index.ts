import type { Disposable } from '../../common/emitter.ts';
import type { Commands } from '../commands.ts';
import type { TaskParts } from './actions.ts';
import type { Api } from './api.ts';
import { registerTool } from './api.ts';

/** The commands on the queue, and the tool for the editor's chat. */
export function registerTasks(parts: TaskParts & { commands: Commands; api: Api }): Disposable {
  parts.commands.register(['runNext', 'runAfter', 'retry', 'newProfile', 'setWebhook'], async () =>
    (await import('./actions.ts')).taskCommands(parts),
  );
  return registerTool(parts.api);
}
