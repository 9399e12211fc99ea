import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { t } from '../../common/l10n.ts';
import { messageOf, Problem } from '../../common/errors.ts';
import type { Reply, Request } from '../../model/request.ts';
import type { Session } from '../../model/session.ts';
import type { Source, SourceHost } from '../source.ts';
import { hasCode } from './errors.ts';
import { NOT_OPENCODE_2, TAB_GONE, whyNotCreated } from './explanations.ts';
import { workspaceFor } from './wsl-paths.ts';
import { History } from './saved-turns.ts';
import { type Installation, Installations } from './installations.ts';
import { Link } from './bridge-poller.ts';
import { PACE, type Pace } from './timings.ts';
import { executablePlaces, type Machine, socketPlaces, tokenPlaces } from './install-paths.ts';
import type { Mode } from './protocol.ts';
import { Roster } from './tab-registry.ts';
import type { HrackOptions } from './select-transport.ts';
import { idOf, type Tab } from './tab.ts';
import { asModel, asName, freeName } from './outgoing-text.ts';
import { type ReadTurns, Twins } from './duplicate-sessions.ts';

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
  readonly #pace: Pace;
  readonly #link: Link;
  readonly #history: History;
  readonly #installations: Installations;
  readonly #roster: Roster;
  readonly #twins: Twins;
  /** The names of tabs that are being opened. */
  readonly #opening = new Set<string>();

  constructor(
    host: SourceHost,
    options: HrackOptions & { readTurns?: ReadTurns },
    { platform = process.platform, pace = PACE } = {},
  ) {
    // Only the name of the pipe on Windows depends on the user.
    const machine = { platform, env: host.env, user: platform === 'win32' ? userInfo().username : '' };
    this.#host = host;
    this.#options = options;
    this.#machine = machine;
    this.#pace = pace;
    this.#link = new Link(host, options, machine, pace, {
      listed: (tabs, askedAt) => {
        for (const tab of tabs) this.#installations.saw(tab);
        this.#roster.listed(tabs, askedAt);
        void this.#roster.applied.then(() => this.#twins.check());
      },
      outOfReach: () => {
        this.#roster.outOfReach();
        this.#twins.check();
      },
      isBusy: () => this.#roster.isBusy,
    });
    this.#history = new History(join(host.storage, 'hrack', 'turns'), host.log);
    this.#installations = new Installations(
      join(host.storage, 'hrack', 'installations.json'),
      this.#link,
      host.log,
    );
    this.#roster = new Roster({
      store: host.store,
      log: host.log,
      link: this.#link,
      history: this.#history,
      machine,
      pace,
    });
    this.#twins = new Twins(host, () => this.#roster.tabs, options.readTurns);
  }

  /** Starts to follow HRack, which need not be running or even installed. */
  watch(): void {
    void this.#link.refresh();
  }

  async reconnect(): Promise<void> {
    await this.#link.reconnect();
    await this.#roster.applied;
  }

  installations(): Promise<Installation[]> {
    return this.#installations.list();
  }

  models(installationId: string): Promise<string[]> {
    return this.#installations.models(installationId);
  }

  async create(tab: NewTab): Promise<Session> {
    const listed = this.#roster.tabs.flatMap(({ id }) => this.#host.store.session(id)?.title ?? []);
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
    const { sessionId } = await this.#link
      .call('opencode.create', { workspace, ...params })
      .catch((error) => {
        this.#installations.noteFailure(installationId, error);
        throw hasCode(error, 'unavailable')
          ? new Problem(whyNotCreated(folder, messageOf(error)), 'diagnose')
          : error;
      });
    await Promise.all([this.#refresh(), sleep(this.#pace.startUp)]);
    await this.#refresh();
    const session = this.#host.store.session(idOf(sessionId));
    if (session) return session;
    throw new Problem(t`OpenCode quit as soon as HRack started it. ${NOT_OPENCODE_2}`, 'diagnose');
  }

  async loadTurns(session: Session): Promise<void> {
    await this.#roster.get(session.id)?.loadTurns();
  }

  async send(session: Session, text: string): Promise<void> {
    await this.#tabOf(session).send(text);
  }

  async reply(request: Request, reply: Reply): Promise<'accepted' | 'already-answered'> {
    const tab = this.#roster.get(request.sessionId);
    if (!tab) throw new Problem(TAB_GONE);
    return tab.reply(request, reply);
  }

  async rename(session: Session, title: string): Promise<void> {
    await this.#link.call('session.rename', {
      sessionId: this.#conversationOf(session),
      name: asName(title),
    });
    await this.#refresh();
  }

  /** HRack reports success without the mode changing, so nothing here ever shows a tab's mode. */
  async requestMode(session: Session, agent: Mode): Promise<void> {
    await this.#link.call('session.mode', { sessionId: this.#conversationOf(session), agent });
  }

  async remove(session: Session): Promise<void> {
    const sessionId = this.#roster.get(session.id)?.sessionId;
    if (!sessionId) return this.#roster.dismiss(session.id);
    await this.#link.call('session.close', { sessionId }).catch((error) => {
      if (!hasCode(error, 'not-found')) throw error;
    });
    await this.#refresh();
  }

  async diagnose(): Promise<string[]> {
    await this.#refresh();
    const path = this.#options.path();
    return [
      this.#link.summary,
      `Tabs: ${this.#roster.size}`,
      `Transport setting: ${this.#options.transport()}`,
      `Places for the socket: ${socketPlaces(this.#machine).join(', ')}`,
      `Places for the token: ${tokenPlaces(this.#machine).join(', ')}`,
      `Places for the hrack command: ${executablePlaces(this.#machine, path).join(', ')}`,
    ];
  }

  async dispose(): Promise<void> {
    this.#link.close();
    this.#twins.dispose();
    this.#roster.clear();
    await Promise.all([this.#history.flush(), this.#installations.flush()]);
  }

  async #refresh(): Promise<void> {
    await this.#link.refresh();
    await this.#roster.applied;
  }

  #tabOf(session: Session): Tab {
    const tab = this.#roster.get(session.id);
    if (tab) return tab;
    throw new Problem(t`The tab "${session.title}" is no longer open in HRack.`);
  }

  #conversationOf(session: Session): string {
    const tab = this.#tabOf(session);
    if (tab.hasConversation) return tab.sessionId;
    throw new Problem(t`Send this tab a message first. Until then HRack would change another conversation.`);
  }
}
