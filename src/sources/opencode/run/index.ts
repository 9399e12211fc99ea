import { setTimeout as sleep } from 'node:timers/promises';
import { agentOf, type Policy, rulesOfLevel } from '../../../access/level-rules.ts';
import type { Rule } from '../../../access/rules.ts';
import { withGuardedShell } from '../../../access/shell-guard.ts';
import { withLinks } from '../../../access/symlinks.ts';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Access } from '../../../model/access.ts';
import type { Choice } from '../../../model/catalog.ts';
import type { Part } from '../../../model/turn.ts';
import { killTaggedProcesses } from '../../../platform/tagged-processes.ts';
import type { SourceHost } from '../../source.ts';
import { userErrorOf } from '../connection/endpoint.ts';
import { findProgram } from '../connection/program.ts';
import { realFolder } from '../real-folder.ts';
import { type Ending, serverId, storeId } from '../server.ts';
import { Cli } from './cli.ts';
import { cliSetup } from './cli-setup.ts';
import { type RunResult, runProcess } from './process.ts';

/** Reading a folder takes seconds, so tasks that follow one another this closely share a reading. */
const FRESH_MS = 30_000;
/** An orphaned run was interrupted when its window went, and needs a moment to record that. */
const WIND_DOWN_MS = 2000;
/** 1.x would wait for an answer for ever. It denies these itself only in sessions that it makes. */
const NOBODY_TO_ASK = ['question', 'plan_enter', 'plan_exit'].map(
  (permission): Rule => ({ permission, pattern: '*', action: 'deny' }),
);

interface NewRun extends Choice {
  readonly folder: string;
  readonly title: string;
  readonly access: Access;
}

interface ReadySession {
  readonly id: string;
  run(prompt: string, signal: AbortSignal, onPart: (part: Part) => void): Promise<RunResult>;
}

interface Reading {
  readonly cli: Cli;
  readonly policy: Policy;
  models?: Promise<string>;
}

/** Runs a task as an `opencode run` process of its own, with no server. */
export class OneShot {
  readonly #readings = new Map<string, Promise<Reading>>();

  constructor(
    private readonly host: SourceHost,
    private readonly path: () => string | undefined,
  ) {}

  async prepare(folder: string): Promise<void> {
    await this.#read(folder);
  }

  /** Checks the choices and makes a session under the level's rules. No model is called. */
  async create(order: NewRun, signal: AbortSignal): Promise<ReadySession> {
    try {
      return await this.#create(order, signal);
    } catch (error) {
      // The user is about to correct something, and the next task has to see that.
      this.#readings.clear();
      throw userErrorOf(error);
    }
  }

  /** For a run whose window was killed. */
  async clearUp(sessionId: string): Promise<Ending> {
    await sleep(WIND_DOWN_MS);
    await killTaggedProcesses(sessionId);
    return { outcome: 'interrupted', reason: t`Its window closed while it ran.` };
  }

  async remove(folder: string, sessionId: string): Promise<void> {
    const cli = await this.#cliIn(folder);
    await cli.outputOf('session', 'delete', ...cli.standalone, serverId(sessionId)).catch((error) => {
      if (!/not found/i.test(error.message)) throw error;
    });
  }

  async #create({ title, access, model, ...order }: NewRun, signal: AbortSignal): Promise<ReadySession> {
    const reading = await this.#read(order.folder);
    const { cli, policy } = reading;
    const isV1 = cli.program.generation === 1;
    const agent = agentOf(policy, order.agent);
    if (isV1 && agent.mode === 'subagent') {
      throw new UserError(
        t`“${agent.name}” is a subagent, and “opencode run” 1.x would use its default agent instead. Run this profile on the server, or give the agent the mode “all”.`,
      );
    }
    if (model) await checkModel(reading, model);

    const mark = { version: 1, kind: 'task', access } as const;
    const rules = [...rulesOfLevel(mark, policy, agent), ...(isV1 ? NOBODY_TO_ASK : [])];
    const sessions = await cliSetup(cli.until(signal), this.host.storage);
    const { id } = await sessions.create({ folder: cli.folder, title, agent, rules, mark });
    const args = [
      ...['run', ...cli.standalone, '--format', 'json', '--thinking', '--session', id],
      ...(isV1 ? [`--dir=${cli.folder}`, `--agent=${agent.name}`] : []),
      ...(model ? [`--model=${model}`] : []),
    ];
    return {
      id: storeId(id),
      run: (prompt, signal, onPart) => runProcess(cli, { args, prompt, tag: storeId(id), signal, onPart }),
    };
  }

  #read(folder: string): Promise<Reading> {
    const key = `${this.path()}\0${folder}`;
    const held = this.#readings.get(key);
    if (held) return held;
    const reading = this.#cliIn(folder).then(async (cli) => ({
      cli,
      policy: await withLinks((await cliSetup(cli, this.host.storage)).policy(cli.folder), cli.folder),
    }));
    const forget = () => this.#readings.get(key) === reading && this.#readings.delete(key);
    this.#readings.set(key, reading);
    reading.then(() => setTimeout(forget, FRESH_MS).unref(), forget);
    return reading;
  }

  async #cliIn(folder: string): Promise<Cli> {
    const program = await findProgram(this.path(), this.host.env);
    return new Cli(program, await realFolder(folder), await withGuardedShell(this.host));
  }
}

async function checkModel(reading: Reading, model: string): Promise<void> {
  reading.models ??= reading.cli.outputOf('models', ...reading.cli.standalone);
  if ((await reading.models).split(/\r?\n/).includes(model)) return;
  throw new UserError(t`OpenCode has no model named “${model}” in this folder.`, 'connect-model');
}
