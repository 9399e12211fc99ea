import { execa } from 'execa';
import { cliOn } from '../../test/rig/cli.ts';
import { startModel } from '../../test/rig/model.ts';
import { freePort } from '../../test/rig/ports.ts';
import { kill, processesOf } from '../../test/rig/processes.ts';
import { createSandbox, OPENCODE } from '../../test/rig/sandbox.ts';
import { alternate, report } from './report.ts';

async function timed(command: () => PromiseLike<{ failed: boolean; stderr: unknown }>): Promise<number> {
  const startedAt = performance.now();
  const { failed, stderr } = await command();
  if (failed) throw new Error(`${stderr}`);
  return performance.now() - startedAt;
}

/** Each command from its start to its exit, with the engine and its server already running. */
export async function benchCli(generation: 1 | 2): Promise<void> {
  const [sandbox, model] = [createSandbox(), await startModel()];
  sandbox.useModel(model.url);
  sandbox.write('home/.config/opencode/service.json', JSON.stringify({ port: await freePort() }));
  const opencode = sandbox.programOnPath('opencode', `exec '${OPENCODE[generation]}' "$@"`);
  const folder = sandbox.folder('project');
  const other = execa({
    cwd: folder,
    env: { ...sandbox.env, PWD: folder },
    extendEnv: false,
    input: 'Hello',
  });
  const { run } = cliOn(sandbox, folder);
  try {
    await timed(() => run(['run', 'Warm up']));
    const [ours, theirs, list, node] = await alternate(
      7,
      () => timed(() => run(['run', 'Hello'])),
      () => timed(() => other(opencode, ['run', '--title', 'Run'])),
      () => timed(() => run(['list'])),
      () => timed(() => other(process.execPath, ['-e', '0'])),
    );
    report(`patchbay run on ${generation}.x (baseline: opencode run)`, 'ms', ours, theirs);
    report(`patchbay list on ${generation}.x (baseline: an empty Node)`, 'ms', list, node);
  } finally {
    kill(processesOf(sandbox));
    model.stop();
    sandbox.remove();
  }
}
