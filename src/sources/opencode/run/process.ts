import { execa } from 'execa';
import { messageOf } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Log } from '../../../common/log.ts';
import type { Part } from '../../../model/turn.ts';
import type { Env } from '../../../platform/env.ts';
import { readLines } from '../../../platform/lines.ts';
import { killTaggedProcesses, TAG_VARIABLE } from '../../../platform/tagged-processes.ts';
import { diagnostic } from '../diagnostic.ts';
import { STOPPED } from '../endings.ts';
import { ErrorOutput } from '../error-output.ts';
import type { Ending } from '../server.ts';
import { type Cli, despiteFalseStarts, howItEnded } from './cli.ts';
import { RunStream, refusal } from './stream.ts';

/** How long a process may stay after its last step, to compact the session and to close. */
const LINGER_MS = 5000;
const INTERRUPT_MS = 3000;
/** How a run tells of a refusal that is not in its stream, as that of a subagent's request is not. */
const REFUSAL = /permission requested: (.*); auto-rejecting/;

export interface RunResult extends Ending {
  readonly parts: readonly Part[];
}

interface Job {
  readonly args: readonly string[];
  readonly env: Env;
  readonly prompt: string;
  /** Marks the process and all that it starts. */
  readonly tag: string;
  readonly signal: AbortSignal;
  onPart(part: Part): void;
}

/** Runs one `opencode run` to its end, and leaves no process of it behind. Never rejects. */
export const runProcess = (cli: Cli, job: Job, log: Log): Promise<RunResult> =>
  despiteFalseStarts(
    () => runOnce(cli, job, log),
    ({ reason, parts }) => (parts.length === 0 ? reason : undefined),
  );

async function runOnce(
  cli: Cli,
  { args, prompt, tag, signal, onPart, ...job }: Job,
  log: Log,
): Promise<RunResult> {
  const env = { ...cli.options.env, ...job.env };
  const lingered = new AbortController();
  const child = execa(cli.program.path, args, {
    ...cli.options,
    env: { ...env, [TAG_VARIABLE]: tag },
    input: prompt,
    buffer: false,
    cancelSignal: AbortSignal.any([signal, lingered.signal]),
    // After any other signal 2.x leaves the turn open, and its service later resumes it unasked.
    killSignal: 'SIGINT',
    forceKillAfterDelay: INTERRUPT_MS,
    // Windows has no sweep, and can find a run's commands only while the run is alive.
    killDescendants: process.platform === 'win32',
    cleanup: false,
  });
  const guard = interruptWhenOrphaned(child.pid);
  // What the run left running would hold its pipes open.
  const swept = new Promise((resolve) =>
    child.nodeChildProcess.on('exit', resolve).on('error', resolve),
  ).then(() => killTaggedProcesses(tag));

  const stream = new RunStream();
  const stderr = new ErrorOutput();
  let linger: NodeJS.Timeout | undefined;
  child.stderr.setEncoding('utf8').on('data', (chunk) => stderr.write(chunk));
  async function read(): Promise<void> {
    for await (const line of readLines(child.stdout)) {
      const part = stream.read(line);
      if (part) onPart(part);
      clearTimeout(linger);
      if (stream.looksOver) linger = setTimeout(() => lingered.abort(), LINGER_MS);
    }
  }
  let beforeInterrupt: Ending | undefined;
  lingered.signal.addEventListener('abort', () => {
    beforeInterrupt = stream.ending;
  });
  const [exit] = await Promise.all([
    child,
    read().catch((error) => log.warn(`A run’s output broke off: ${messageOf(error)}`)),
  ]);
  clearTimeout(linger);
  guard?.kill();
  if (child.pid) await swept.catch((error) => log.warn(`A run may have left processes: ${messageOf(error)}`));

  const said = stderr.end();
  const { outcome, reason } = beforeInterrupt ?? (exit.isCanceled ? STOPPED : endingOf(stream, exit, said));
  return { outcome, reason: reason && diagnostic(reason, env), parts: stream.parts };
}

function endingOf(stream: RunStream, exit: { exitCode?: number }, stderr: string): Ending {
  const { ending } = stream;
  if (ending.outcome === 'failed') return ending;
  if (!stream.excuses(exit.exitCode))
    return { outcome: 'failed', reason: t`OpenCode did not finish. ${howItEnded(exit)} ${stderr}` };
  const refused = ending.outcome === 'done' && REFUSAL.exec(stderr)?.[1];
  return refused ? refusal([refused]) : ending;
}

/**
 * A killed engine cannot stop its runs, so a shell does once its input closes. On Windows a process
 * ends with its parent anyway.
 */
function interruptWhenOrphaned(pid: number | undefined) {
  if (!pid || process.platform === 'win32') return undefined;
  const options = { reject: false, cleanup: false, stdout: 'ignore', stderr: 'ignore' } as const;
  return execa('/bin/sh', ['-c', 'read -r _; kill -INT "$0"', `${pid}`], options);
}
