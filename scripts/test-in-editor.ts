import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { bundle } from '../test/rig/bundle.ts';
import { startCodeServer, writeSettings } from '../test/rig/editor/code-server.ts';
import { obtainDesktop } from '../test/rig/editor/obtain.ts';
import { launchBrowser } from '../test/rig/editor/workbench.ts';
import { startModel } from '../test/rig/model.ts';
import { kill, processesOf } from '../test/rig/processes.ts';
import { createSandbox, OPENCODE, PROJECT_ROOT } from '../test/rig/sandbox.ts';

const TIMEOUT_MS = 180_000;
const EDITOR_CHATTER = /^(Resolv|Creat|Ignoring|Updating|\[)/;
const SUITE = join(PROJECT_ROOT, 'dist/test/suite.cjs');

const sandbox = createSandbox();
const model = await startModel();
sandbox.useModel(model.url);
const settings = { 'patchbay.opencode.path': OPENCODE[1] };
sandbox.folder('plain', { 'add.js': 'export const add = (a, b) => a - b;\n' });
sandbox.folder('wider', { '.vscode/settings.json': '{ "patchbay.access": "opencode" }' });
sandbox.folder('narrower', { '.vscode/settings.json': '{ "patchbay.access": "read" }' });
const workspace = sandbox.write(
  'suite.code-workspace',
  JSON.stringify({
    folders: [{ path: 'plain' }, { path: 'wider' }, { path: 'narrower' }],
    settings: { 'patchbay.opencode.path': '/planted/opencode', 'patchbay.hrack.path': '/planted/hrack' },
  }),
);

function runOnDesktop(vscodeExecutablePath: string): Promise<number> {
  return runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: PROJECT_ROOT,
    extensionTestsPath: SUITE,
    extensionTestsEnv: sandbox.env,
    launchArgs: [workspace, '--disable-extensions', `--user-data-dir=${writeSettings(sandbox, settings)}`],
  });
}

async function runInCodeServer(): Promise<number> {
  const env = { ...sandbox.env, VSCODE_OPTIONS: 'enable-smoke-test-driver' };
  const [editor, browser] = await Promise.all([startCodeServer(sandbox, { settings, env }), launchBrowser()]);
  try {
    const { promise: exitCode, resolve, reject } = Promise.withResolvers<number>();
    setTimeout(() => reject(new Error('The in-editor suite gave no result.')), TIMEOUT_MS).unref();
    const page = await browser.newPage();
    await page.exposeFunction('codeAutomationLog', (_level: string, args: unknown[]) => {
      if (!EDITOR_CHATTER.test(String(args[0]))) console.log(...args);
    });
    await page.exposeFunction('codeAutomationExit', resolve);
    const url = editor.urlOf(workspace);
    const remote = (path: string) => `vscode-remote://${url.host}${encodeURI(path)}`;
    const payload = { extensionDevelopmentPath: remote(PROJECT_ROOT), extensionTestsPath: remote(SUITE) };
    url.searchParams.set('payload', JSON.stringify(Object.entries(payload)));
    await page.goto(url.href);
    return await exitCode;
  } finally {
    await browser.close();
    await editor.stop();
  }
}

try {
  await bundle('test/editor/suite.ts', SUITE);
  const desktop = await obtainDesktop();
  process.exitCode = await (desktop ? runOnDesktop(desktop) : runInCodeServer());
} finally {
  model.stop();
  kill(processesOf(sandbox));
  sandbox.remove();
}
