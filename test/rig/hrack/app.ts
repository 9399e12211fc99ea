import type { Behaviour } from './agent.ts';
import { Gates } from './gates.ts';
import { type Installation, Tab, type TabOptions } from './tab.ts';

export const HOST: Installation = {
  installationId: 'opencode:72c55bc20ab8738c',
  runtime: { kind: 'host', platform: 'linux' },
};

export interface AppOptions extends Behaviour {
  installations?: Installation[];
  models?: string[];
}

export class Refused extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** The state of the HRack window. */
export class App {
  readonly gates = new Gates();
  readonly models: string[];
  installations: Installation[];
  tabs: Tab[] = [];
  /** How the next created tab starts: `slowly` leaves it uncontrolled, and `never` is OpenCode 2.x. */
  nextStart: 'well' | 'slowly' | 'never' = 'well';
  readonly #behaviour: Behaviour;
  #lastUsed: Installation | undefined;

  constructor({ installations = [HOST], models = ['local/scripted'], ...behaviour }: AppOptions) {
    this.installations = installations;
    this.models = models;
    this.#behaviour = behaviour;
  }

  openTab({ installation = this.installations[0] ?? HOST, ...options }: TabOptions): Tab {
    const tab = new Tab({ ...options, installation }, this.gates, this.#behaviour, () => {
      this.tabs = this.tabs.filter((other) => other !== tab);
    });
    this.tabs.push(tab);
    this.#lastUsed = installation;
    return tab;
  }

  tab(sessionId: unknown): Tab {
    const tab = this.tabs.find((tab) => tab.sessionId === sessionId);
    if (tab) return tab;
    throw new Refused('not-found', `OpenCode session not found: ${sessionId}`);
  }

  /** A tab with no conversation yet is given the folder's latest. */
  conversationOwner(tab: Tab): Tab | undefined {
    if (tab.status !== 'idle' || !tab.agent.conversation.isEmpty) return tab;
    return this.tabs.findLast((other) => other.folder === tab.folder && !other.agent.conversation.isEmpty);
  }

  installation(id: unknown): Installation {
    const named = this.installations.find(({ installationId }) => installationId === id);
    if (id && !named) throw new Refused('not-found', `OpenCode installation not found: ${id}`);
    const only = this.installations.length === 1 ? this.installations[0] : undefined;
    const chosen = named ?? this.installations.find((one) => one === this.#lastUsed) ?? only;
    if (chosen) return chosen;
    if (this.installations.length === 0)
      throw new Refused('unavailable', 'No OpenCode installation found; install OpenCode and rescan');
    const available = this.installations.map(
      ({ installationId, runtime }) =>
        `${installationId} (${runtime.kind}:${runtime.kind === 'wsl' ? runtime.distro : runtime.platform})`,
    );
    throw new Refused(
      'invalid',
      `Multiple OpenCode installations; pass --installation. Available: ${available.join(', ')}`,
    );
  }
}
