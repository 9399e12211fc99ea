import { DisposableStore } from '../../common/disposable-store.ts';
import type { Disposable } from '../../common/emitter.ts';
import type { Commands } from '../commands.ts';
import type { SessionParts } from './actions.ts';
import { CompletionNotifier } from './completion-notifier.ts';
import { StatusIndicators } from './status-indicators.ts';
import { SessionTree } from './tree.ts';

const NAMES = [
  ...['newSession', 'newHrackSession', 'newHrackPlanSession', 'loadSessions', 'showOlder'],
  ...['goToSession', 'send', 'search', 'export', 'fork', 'compact', 'continue', 'stop'],
  ...['rename', 'close', 'delete', 'requestMode'],
] as const;

/** The tree, the signs of what agents are doing, and the commands on a session. */
export function registerSessions(parts: SessionParts & { commands: Commands }): Disposable {
  const { commands, context, engine, panels, messenger } = parts;
  const resources = new DisposableStore();
  const tree = resources.own(new SessionTree(engine));
  const completions = resources.own(new CompletionNotifier(engine, panels, context.workspaceState));
  resources.own(new StatusIndicators(engine.store, tree.view));
  resources.own(commands.onRowClick(() => tree.holdStill()));
  resources.own(messenger.onSend((sessionId) => completions.expect(sessionId)));
  commands.register(NAMES, async () => (await import('./commands.ts')).sessionCommands(parts, tree));
  return resources;
}
