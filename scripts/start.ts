import { randomBytes } from 'node:crypto';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { findProgram } from '../src/sources/opencode/connection/program.ts';
import { cliOn } from '../test/rig/cli.ts';
import { startCodeServer, writeSettings } from '../test/rig/editor/code-server.ts';
import { obtainDesktop } from '../test/rig/editor/obtain.ts';
import { createSandbox, PROJECT_ROOT } from '../test/rig/sandbox.ts';
import { type Stage, stageDemo } from './demo/demo.ts';
import { SAMPLE_PROJECT } from './demo/project.ts';

// npm puts the pinned OpenCode and Node on PATH, and neither is the user's.
const PATH = process.env.PATH?.split(delimiter)
  .filter((place) => !place.includes('node_modules'))
  .join(delimiter);
const sandbox = createSandbox();
// An engine of its own, so that this build does not replace the one that runs the user's tasks.
const usersEnv = { ...process.env, PATH, PATCHBAY_HOME: sandbox.env.PATCHBAY_HOME };
const folder = sandbox.folder('sample', SAMPLE_PROJECT);
const interrupted = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));

async function chooseStage(): Promise<Stage> {
  const program = process.argv.includes('--demo')
    ? undefined
    : await findProgram('', usersEnv).catch(() => {});
  if (!program) {
    console.log('This is a demo: the pinned OpenCode with a scripted model, and a stand-in for HRack.');
    return stageDemo(sandbox, folder, usersEnv);
  }
  console.log(`Using your OpenCode at ${program.path}, with your models.`);
  return { env: usersEnv, settings: { 'patchbay.opencode.path': program.path } };
}

async function openOnDesktop(editor: string, { env, settings }: Stage): Promise<void> {
  const profile = [
    `--user-data-dir=${writeSettings(sandbox, settings)}`,
    `--extensions-dir=${join(sandbox.root, 'extensions')}`,
  ];
  const launch = [
    `--extensionDevelopmentPath=${PROJECT_ROOT}`,
    '--disable-workspace-trust',
    '--wait',
    folder,
  ];
  const window = execa(editor, [...profile, ...launch], { env, extendEnv: false });
  await Promise.race([window, interrupted]);
}

async function openInBrowser({ env, settings }: Stage): Promise<void> {
  const password = randomBytes(9).toString('base64url');
  const vsix = [join(PROJECT_ROOT, 'patchbay.vsix')];
  const editor = await startCodeServer(sandbox, { vsix, env, settings, password });
  console.log(`\nOpen ${editor.urlOf(folder)}\nPassword: ${password}\nCtrl+C ends it.`);
  await interrupted;
  await editor.stop();
}

const stage = await chooseStage();
stage.settings = { ...stage.settings, 'workbench.startupEditor': 'readme' };
try {
  const desktop = (await which('code', { path: PATH, nothrow: true })) ?? (await obtainDesktop());
  await (desktop ? openOnDesktop(desktop, stage) : openInBrowser(stage));
} finally {
  await cliOn(sandbox, folder).run(['engine', 'stop']);
  await stage.end?.();
  sandbox.remove();
}
process.exit();
