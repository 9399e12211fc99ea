import type * as vscode from 'vscode';
import { EngineClient } from '../../client/engine-client.ts';
import { UserError, Warning } from '../../common/errors.ts';
import { language } from '../../common/l10n.ts';
import type { Log } from '../../common/log.ts';
import { isInside } from '../../common/paths.ts';
import { defaultHome } from '../../platform/home.ts';
import type { TypingBases } from '../changes/typing-bases.ts';
import { showError } from '../ui/notifications.ts';
import { windowFolders } from '../workspace/folders.ts';
import type { EngineLink } from './engine-link.ts';

/** This window as a client of the engine. All but this loads after activation. */
export class WindowEngine extends EngineClient {
  readonly #link: Promise<EngineLink>;
  #foldersOfAllWindows: readonly string[] = [];

  constructor(context: vscode.ExtensionContext, log: Log, typingBases: TypingBases) {
    const link = Promise.withResolvers<EngineLink>();
    const home = defaultHome();
    super({
      ...{ home, language, log },
      root: context.extensionPath,
      env: process.env,
      editor: {
        describe: async () => (await link.promise).describe(),
        answer: async (method, params) => (await link.promise).answer(method, params),
      },
    });
    this.#link = link.promise;
    this.onEvent((event) => {
      if (event.type === 'windows') this.#foldersOfAllWindows = event.folders;
      else if (event.type === 'log') log[event.level](event.message);
      else if (event.type === 'report')
        showError(log, new (event.isWarning ? Warning : UserError)(event.message, ...event.remedies));
    });
    setImmediate(async () => {
      const { EngineLink } = await import('./engine-link.ts');
      link.resolve(new EngineLink({ client: this, context, log, typingBases, home }));
    });
  }

  /** Every window sees every agent at work. This one speaks up for its own folders, and for those that none has. */
  shouldNotifyFor(folder: string): boolean {
    const holdsIt = (roots: readonly string[]) => roots.some((root) => isInside(root, folder));
    return holdsIt(windowFolders()) || !holdsIt(this.#foldersOfAllWindows);
  }

  override dispose(): void {
    super.dispose();
    void this.#link.then((link) => link.dispose());
  }
}
