import type { Disposable } from '../../common/emitter.ts';
import type { Commands } from '../commands.ts';
import type { WindowEngine } from '../engine/window-engine.ts';
import type { RequestParts } from './actions.ts';
import { RequestNotifier } from './notifier.ts';

/** The notifications of requests, and the commands that answer one. */
export function registerRequests(
  parts: RequestParts & { commands: Commands; engine: WindowEngine },
): Disposable {
  parts.commands.register(
    [
      'nextRequest',
      'allow',
      'deny',
      'denyWithReason',
      'answer',
      'showRequest',
      'allowProposal',
      'denyProposal',
      'showProposalCard',
    ],
    async () => (await import('./commands.ts')).requestCommands(parts),
  );
  return new RequestNotifier(parts.engine);
}
