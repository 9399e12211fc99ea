import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { EngineClient } from '../client/engine-client.ts';
import type { Remedy } from '../common/errors.ts';
import { messageOf, UserError } from '../common/errors.ts';
import { revealHidden } from '../common/text.ts';
import { ACCESS_LEVELS } from '../model/access.ts';
import { defaultHome } from '../platform/home.ts';
import { releaseAt } from '../platform/release.ts';
import { EXIT, printProgress } from './output.ts';
import { answerFrom, listRequests, reply } from './requests.ts';
import { list, show } from './show.ts';
import { run, send, stop, wait } from './tasks.ts';

const HELP = `
An ID is one that "list" or "requests" prints, or any part of it that fits no other.
Results go to standard output, and progress to standard error.

Exit codes:
  0  success, which for "run" and "wait" means that the task is done
  1  any other outcome, or a refusal
  2  wrong usage

Examples:
  patchbay run "Fix the failing test"
  git diff | patchbay run --access read -
  id=$(patchbay run --detach "Update the changelog") && patchbay wait "$id"`;

/** What the editor offers as a button. */
const NEXT_STEPS: Partial<Record<Remedy, string>> = {
  'install-opencode':
    'Install OpenCode (https://opencode.ai/docs/), or set patchbay.opencode.path in an editor.',
  'connect-model': '“opencode models” lists the models, and “opencode auth login” adds a provider.',
  'set-server-password': 'Run “Patchbay: Set Server Password” in an editor.',
};

function onlyModel(model: string, earlier?: string): string {
  if (earlier) throw new InvalidArgumentError('A task takes one model.');
  return model;
}

/** Runs the command line, and resolves to its exit code. `root` is the folder of the installed package. */
export async function runProgram(args: string[], root: string): Promise<number> {
  const home = defaultHome();
  const client = new EngineClient({ root, home, env: process.env, log: { info() {}, warn: printProgress } });
  client.onEvent((event) => event.type === 'report' && printProgress(event.message));
  let exitCode: number = EXIT.success;

  const program = new Command('patchbay')
    .description('Hands tasks to OpenCode, and answers the agents on this machine.')
    .version(releaseAt(root).version)
    .addHelpText('after', HELP)
    .showHelpAfterError('Run with --help for the usage.')
    .configureOutput({ outputError: (text, write) => write(revealHidden(text)) })
    .exitOverride();

  /** An action that resolves to a number has chosen the exit code. */
  function verb(
    parent: Command,
    usage: string,
    description: string,
    act: (...args: Parameters<Parameters<Command['action']>[0]>) => Promise<unknown>,
  ) {
    return parent
      .command(usage)
      .description(description)
      .option('--json', 'print the result as JSON')
      .action(async (...given) => {
        const result = await act(...given);
        if (typeof result === 'number') exitCode = result;
      });
  }
  const changes = () => import('./changes.ts');
  const engineCommands = () => import('./engine-commands.ts');

  verb(
    program,
    'run <text...>',
    'run a task and print its answer; "-" reads the text from standard input',
    (text, options) => run(client, text, options),
  )
    .option('--folder <path>', 'where the agent works (default: the current folder)')
    .option('--profile <name>', 'a profile from the editor’s settings')
    .option('--model <provider/model>', 'in place of the profile’s or OpenCode’s default', onlyModel)
    .addOption(new Option('--access <level>', 'what the agent may do unasked').choices(ACCESS_LEVELS))
    .option('--detach', 'print the task’s id and leave it running');
  verb(program, 'show <id>', 'print a task or session as it is now', (id, options) =>
    show(client, id, options),
  );
  verb(program, 'wait <id>', 'follow a task to its end and print its answer', (id, options) =>
    wait(client, id, options),
  );
  verb(program, 'list', 'list the tasks and sessions of every source', (options) => list(client, options));
  verb(program, 'requests', 'list the permissions and questions that wait', (options) =>
    listRequests(client, options),
  );
  verb(program, 'allow <id>', 'allow a request once', (id) => reply(client, id, () => ({ kind: 'allow' })));
  verb(program, 'deny <id> [reason...]', 'deny a request; with a reason the agent carries on', (id, reason) =>
    reply(client, id, () => ({ kind: 'deny', reason: reason.join(' ').trim() || undefined })),
  );
  verb(
    program,
    'answer <id> <answers...>',
    'answer a question, with one argument for each if there are several',
    (id, words) => reply(client, id, (request) => answerFrom(request, words)),
  );
  verb(program, 'send <id> <text...>', 'send a message to a task or session', (id, text) =>
    send(client, id, text),
  );
  verb(program, 'stop <id>', 'stop a task or session', (id) => stop(client, id));
  verb(program, 'diff <id>', 'print the edits of a task or session', async (id) =>
    (await changes()).diff(client, id),
  );
  verb(program, 'undo <id>', 'undo the edits of its latest turn', async (id) =>
    (await changes()).undo(client, id),
  );
  const engine = program.command('engine').description('the background process that runs the tasks');
  verb(engine, 'status', 'say whether it is running', async (options) =>
    (await engineCommands()).engineStatus(home, options),
  );
  verb(engine, 'stop', 'end it; the next command starts it again', async () =>
    (await engineCommands()).stopEngine(home),
  );

  try {
    await program.parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    // Commander has printed its own messages.
    if (error instanceof CommanderError && error.code !== 'patchbay.usage')
      return error.exitCode === 0 ? EXIT.success : EXIT.usage;
    const steps =
      error instanceof UserError ? error.remedies.flatMap((remedy) => NEXT_STEPS[remedy] ?? []) : [];
    printProgress([`patchbay: ${messageOf(error)}`, ...steps].join('\n'));
    return error instanceof CommanderError ? EXIT.usage : EXIT.failure;
  } finally {
    client.dispose();
  }
}
