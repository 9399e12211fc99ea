import { execa } from 'execa';
import pRetry from 'p-retry';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Env } from '../../../platform/env.ts';
import { forOpenCode, type Program } from '../connection/program.ts';
import { diagnostic } from '../diagnostic.ts';

/** The first command in a folder waits for its plugins. */
const COMMAND_MS = 120_000;
const STARTS = 3;

class FalseStart extends Error {}

/** When several start at once, a 2.x process can lose its private server. It has then done nothing yet. */
export function despiteFalseStarts<T>(
  attempt: () => Promise<T>,
  failureOf: (result: T) => string | undefined,
): Promise<T> {
  async function start(number: number): Promise<T> {
    const result = await attempt();
    if (number < STARTS && failureOf(result)?.includes('exited before reporting readiness'))
      throw new FalseStart();
    return result;
  }
  return pRetry(start, {
    retries: STARTS - 1,
    minTimeout: 0,
    shouldRetry: ({ error }) => error instanceof FalseStart,
  });
}

/** The user's OpenCode program, aimed at one folder. */
export class Cli {
  constructor(
    readonly program: Program,
    readonly folder: string,
    private readonly env: Env,
    readonly signal?: AbortSignal,
  ) {}

  /** Without this, 2.x would hand the command to its shared service, and start that if need be. */
  get standalone(): string[] {
    return this.program.generation === 2 ? ['--standalone'] : [];
  }

  get options() {
    // OpenCode trusts PWD over its real working directory.
    const env = { ...forOpenCode(this.env), PWD: this.folder };
    return { cwd: this.folder, env, extendEnv: false, reject: false } as const;
  }

  until(signal: AbortSignal): Cli {
    return new Cli(this.program, this.folder, this.env, signal);
  }

  /** What a command prints. That may hold keys, so a failure repeats only its error output. */
  async outputOf(...args: string[]): Promise<string> {
    const options = { stdin: 'ignore', timeout: COMMAND_MS, cancelSignal: this.signal } as const;
    const result = await despiteFalseStarts(
      async () => execa(this.program.path, args, { ...this.options, ...options }),
      ({ failed, stdout, stderr }) => (failed ? `${stdout}${stderr}` : undefined),
    );
    if (!result.failed) return result.stdout;
    const cause = `${howItEnded(result)} ${result.stderr ?? ''}`;
    throw new UserError(diagnostic(t`“opencode ${args[0]}” failed. ${cause}`, this.env), 'diagnose');
  }
}

/** Never execa's own message, which repeats the arguments. */
export function howItEnded(result: { exitCode?: number; signal?: string; code?: string }): string {
  const { exitCode, signal, code } = result;
  if (exitCode === undefined && !signal) return t`It could not be started (${code}).`;
  return t`It ended with ${signal ?? t`exit code ${exitCode}`}.`;
}
