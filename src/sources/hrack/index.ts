import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Reply } from '../../model/reply.ts';
import type { Request } from '../../model/request.ts';
import type { Session } from '../../model/session.ts';
import type { Source, SourceHost } from '../source.ts';
import { BridgePoller } from './bridge-poller.ts';
import { DuplicateSessions, type ReadTurns } from './duplicate-sessions.ts';
import { hasCode } from './errors.ts';
import { NOT_OPENCODE_2, TAB_GONE, whyNotCreated } from './explanations.ts';
import { executablePaths, type Machine, socketPaths, tokenPaths } from './install-paths.ts';
import { type Installation, Installations } from './installations.ts';
import { asModel, asName, freeName } from './outgoing-text.ts';
import type { Mode } from './protocol.ts';
import { SavedTurns } from './saved-turns.ts';
import type { HrackOptions } from './select-transport.ts';
import { machineOf } from './signs.ts';
import { idOf, type Tab } from './tab.ts';
import { TabRegistry } from './tab-registry.ts';
import { TIMINGS, type Timings } from './timings.ts';
import { workspaceFor } from './wsl-paths.ts';

export type { HrackOptions, Installation };

export interface NewTab {
  folder: string;
  installationId: string;
  model: string;
  mode: Mode;
  title?: string;
}

/** The OpenCode tabs that are open in HRack. */
export class HrackSource implements Source {
  readonly #host: SourceHost;
  readonly #options: HrackOptions;
  readonly #machine: Machine;
  readonly #timings: Timings;
  readonly #bridge: BridgePoller;
  readonly #history: SavedTurns;
  readonly #installations: Installations;
  readonly #tabs: TabRegistry;
  readonly #duplicates: DuplicateSessions;
  /** The names of tabs that are being opened. */
  readonly #opening = new Set<string>();

  constructor(
    host: SourceHost,
    options: HrackOptions & { readTurns?: ReadTurns },
    { platform = process.platform, timings = TIMINGS } = {},
  ) {
    const machine = machineOf(host.env, platform);
    this.#host = host;
    this.#options = options;
    this.#machine = machine;
    this.#timings = timings;
    this.#bridge = new BridgePoller(host, options, machine, timings, {
      listed: (tabs, askedAt) => {
        for (const tab of tabs) this.#installations.saw(tab);
        this.#tabs.listed(tabs, askedAt);
        void this.#tabs.applied.then(() => this.#duplicates.check());
      },
      outOfReach: () => {
        this.#tabs.outOfReach();
        this.#duplicates.check();
      },
      isBusy: () => this.#tabs.isBusy,
    });
    this.#history = new SavedTurns(join(host.storage, 'hrack', 'turns'), host.log);
    this.#installations = new Installations(
      join(host.storage, 'hrack', 'installations.json'),
      this.#bridge,
      host.log,
    );
    this.#tabs = new TabRegistry({
      store: host.store,
      log: host.log,
      bridge: this.#bridge,
      history: this.#history,
      machine,
      timings,
    });
    this.#duplicates = new DuplicateSessions(host, () => this.#tabs.tabs, options.readTurns);
  }

  /** Starts to follow HRack, which need not be running or even installed. Resolves once its tabs are listed. */
  watch(): Promise<void> {
    return this.#refresh();
  }

  async reconnect(): Promise<void> {
    await this.#bridge.reconnect();
    await this.#tabs.applied;
  }

  installations(): Promise<Installation[]> {
    return this.#installations.list();
  }

  models(installationId: string): Promise<string[]> {
    return this.#installations.models(installationId);
  }

  async create(tab: NewTab): Promise<Session> {
    const listed = this.#tabs.tabs.flatMap(({ id }) => this.#host.store.session(id)?.title ?? []);
    const name = tab.title ? asName(tab.title) : freeName(tab.folder, [...listed, ...this.#opening]);
    this.#opening.add(name);
    return this.#open(tab, name).finally(() => this.#opening.delete(name));
  }

  async #open({ folder, installationId, model, mode }: NewTab, name: string): Promise<Session> {
    const params = { model: asModel(model), agent: mode, name, installationId };
    const workspace = workspaceFor(
      folder,
      await this.#installations.runtimeOf(installationId),
      this.#machine,
    );
    const { sessionId } = await this.#bridge
      .call('opencode.create', { workspace, ...params })
      .catch((error) => {
        this.#installations.noteFailure(installationId, error);
        throw hasCode(error, 'unavailable')
          ? new UserError(whyNotCreated(folder, messageOf(error)), 'diagnose')
          : error;
      });
    await Promise.all([this.#refresh(), sleep(this.#timings.startUp)]);
    await this.#refresh();
    const session = this.#host.store.session(idOf(sessionId));
    if (session) return session;
    throw new UserError(t`OpenCode quit as soon as HRack started it. ${NOT_OPENCODE_2}`, 'diagnose');
  }

  async loadTurns(session: Session): Promise<void> {
    await this.#tabs.get(session.id)?.loadTurns();
  }

  /** Reads the saved turns again, for when files have been added to them. */
  async restoreTurns(): Promise<void> {
    await this.#tabs.applied;
    await Promise.all(this.#tabs.tabs.map((tab) => tab.restoreTurns()));
  }

  async send(session: Session, text: string): Promise<void> {
    await this.#tabOf(session).send(text);
  }

  async reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'> {
    const tab = this.#tabs.get(request.sessionId);
    if (!tab) throw new UserError(TAB_GONE);
    return tab.reply(request, reply);
  }

  async rename(session: Session, title: string): Promise<void> {
    await this.#bridge.call('session.rename', {
      sessionId: this.#conversationOf(session),
      name: asName(title),
    });
    await this.#refresh();
  }

  /** HRack reports success without the mode changing, so nothing here ever shows a tab's mode. */
  async requestMode(session: Session, agent: Mode): Promise<void> {
    await this.#bridge.call('session.mode', { sessionId: this.#conversationOf(session), agent });
  }

  async remove(session: Session): Promise<void> {
    const sessionId = this.#tabs.get(session.id)?.sessionId;
    if (!sessionId) return this.#tabs.dismiss(session.id);
    await this.#bridge.call('session.close', { sessionId }).catch((error) => {
      if (!hasCode(error, 'not-found')) throw error;
    });
    await this.#refresh();
  }

  async diagnose(): Promise<string[]> {
    await this.#refresh();
    const path = this.#options.path();
    return [
      this.#bridge.summary,
      `Tabs: ${this.#tabs.size}`,
      `Transport setting: ${this.#options.transport()}`,
      `Places for the socket: ${socketPaths(this.#machine).join(', ')}`,
      `Places for the token: ${tokenPaths(this.#machine).join(', ')}`,
      `Places for the hrack command: ${executablePaths(this.#machine, path).join(', ')}`,
    ];
  }

  async dispose(): Promise<void> {
    this.#bridge.close();
    this.#duplicates.dispose();
    this.#tabs.clear();
    await Promise.all([this.#history.flush(), this.#installations.flush()]);
  }

  async #refresh(): Promise<void> {
    await this.#bridge.refresh();
    await this.#tabs.applied;
  }

  #tabOf(session: Session): Tab {
    const tab = this.#tabs.get(session.id);
    if (tab) return tab;
    throw new UserError(t`The tab "${session.title}" is no longer open in HRack.`);
  }

  #conversationOf(session: Session): string {
    const tab = this.#tabOf(session);
    if (tab.hasConversation) return tab.sessionId;
    throw new UserError(
      t`Send this tab a message first. Until then HRack would change another conversation.`,
    );
  }
}
