import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { agentOf, type Policy, rulesOfLevel } from '../../../access/level-rules.ts';
import type { Rule } from '../../../access/rules.ts';
import { withGuardedShell } from '../../../access/shell-guard.ts';
import { withLinks } from '../../../access/symlinks.ts';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Access } from '../../../model/access.ts';
import type { Choice } from '../../../model/catalog.ts';
import type { Part } from '../../../model/turn.ts';
import type { Env } from '../../../platform/env.ts';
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
/** An orphaned run was interrupted when its engine went, and needs a moment to record that. */
const WIND_DOWN_MS = 2000;
/** 1.x would wait for an answer for ever. It denies these itself only in sessions that it makes. */
const NOBODY_TO_ASK = ['question', 'plan_enter', 'plan_exit'].map(
  (permission): Rule => ({ permission, pattern: '*', action: 'deny' }),
);

interface NewRun extends Choice {
  readonly folder: string;
  readonly title: string;
  readonly access: Access;
  readonly taskId: string;
}

interface ReadySession {
  readonly id: string;
  readonly rootId: string;
  run(prompt: string, signal: AbortSignal, onPart: (part: Part) => void): Promise<RunResult>;
}

interface Reading {
  readonly cli: Cli;
  readonly policy: Policy;
  readonly env: Env;
  models?: Promise<string>;
}

/** Runs a task as an `opencode run` process of its own, with no server. */
export class OneShot {
  readonly #readings = new LRUCache<string, Promise<Reading>>({ max: 20, ttl: FRESH_MS });

  constructor(
    private readonly host: SourceHost,
    private readonly path: string | undefined,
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

  /** For a run whose engine was killed. */
  async clearUp(sessionId: string): Promise<Ending> {
    await sleep(WIND_DOWN_MS);
    await killTaggedProcesses(sessionId);
    return { outcome: 'interrupted', reason: t`Patchbay’s engine ended while it ran.` };
  }

  async remove(folder: string, sessionId: string): Promise<void> {
    const cli = await this.#cliIn(folder);
    await cli.outputOf('session', 'delete', ...cli.standalone, serverId(sessionId)).catch((error) => {
      if (!/not found/i.test(error.message)) throw error;
    });
  }

  async #create(
    { title, access, model, taskId, ...order }: NewRun,
    signal: AbortSignal,
  ): Promise<ReadySession> {
    const reading = await this.#read(order.folder);
    const { cli, policy, env } = reading;
    const isV1 = cli.program.generation === 1;
    const agent = agentOf(policy, order.agent);
    if (isV1 && agent.mode === 'subagent') {
      throw new UserError(
        t`“${agent.name}” is a subagent, and “opencode run” 1.x would use its default agent instead. Run this profile on the server, or give the agent the mode “all”.`,
      );
    }
    if (model) await checkModel(reading, model);

    const mark = { version: 1, kind: 'task', access, taskId } as const;
    const rules = [...rulesOfLevel(mark, policy, agent), ...(isV1 ? NOBODY_TO_ASK : [])];
    const sessions = await cliSetup(cli.until(signal), this.host.storage);
    const { id, rootId } = await sessions.create({ folder: cli.folder, title, agent, rules, mark });
    const args = [
      ...['run', ...cli.standalone, '--format', 'json', '--thinking', '--session', id],
      ...(isV1 ? [`--dir=${cli.folder}`, `--agent=${agent.name}`] : []),
      ...(model ? [`--model=${model}`] : []),
    ];
    return {
      id: storeId(id),
      rootId: storeId(rootId),
      run: (prompt, signal, onPart) =>
        runProcess(cli, { args, env, prompt, tag: storeId(id), signal, onPart }, this.host.log),
    };
  }

  #read(folder: string): Promise<Reading> {
    const reading = this.#readings.get(folder) ?? this.#readAnew(folder);
    this.#readings.set(folder, reading, { noUpdateTTL: true });
    return reading;
  }

  async #readAnew(folder: string): Promise<Reading> {
    try {
      const cli = await this.#cliIn(folder);
      const setup = await cliSetup(cli, this.host.storage);
      // One after the other: two processes that both find no database get in each other's way.
      const policy = await withLinks(setup.policy(cli.folder), cli.folder);
      return { cli, policy, env: await setup.environment(cli.folder) };
    } catch (error) {
      this.#readings.delete(folder);
      throw error;
    }
  }

  async #cliIn(folder: string): Promise<Cli> {
    const program = await findProgram(this.path, this.host.env);
    return new Cli(program, await realFolder(folder), await withGuardedShell(this.host));
  }
}

async function checkModel(reading: Reading, model: string): Promise<void> {
  reading.models ??= reading.cli.outputOf('models', ...reading.cli.standalone);
  if ((await reading.models).split(/\r?\n/).includes(model)) return;
  throw new UserError(t`OpenCode has no model named “${model}” in this folder.`, 'connect-model');
}
