import type { Disposable } from '../../common/emitter.ts';
import type { Commands } from '../commands.ts';
import type { DelegateParts } from './delegate.ts';
import { registerLightbulb } from './lightbulb.ts';
import type { SendSelectionParts } from './send-selection.ts';

/** The ways from selected code or files to an agent. */
export function registerDelegation(
  parts: DelegateParts & SendSelectionParts & { commands: Commands },
): Disposable {
  parts.commands.register(['delegate', 'delegateFiles', 'sendSelection'], async () => {
    const [{ delegate, delegateFiles }, { sendSelection }] = await Promise.all([
      import('./delegate.ts'),
      import('./send-selection.ts'),
    ]);
    return {
      delegate: (args) => delegate(parts, args),
      delegateFiles: (clicked, selected) => delegateFiles(parts, clicked, selected),
      sendSelection: () => sendSelection(parts),
    };
  });
  return registerLightbulb();
}
