import { join } from 'node:path';
import { startModel } from '../model.ts';
import { freePort } from '../ports.ts';
import { kill, processesOf } from '../processes.ts';
import { createSandbox, OPENCODE, PROJECT_ROOT } from '../sandbox.ts';
import type { Step } from '../script.ts';
import { type EditorOptions, startCodeServer, writeSettings } from './code-server.ts';
import { launchBrowser, Workbench } from './workbench.ts';

export const VSIX = join(PROJECT_ROOT, 'patchbay.vsix');

/** All that a user has: an editor with the packaged extension installed, OpenCode, and a model for it. */
export async function setUpEditor({
  generation = 1,
  ...options
}: EditorOptions & { generation?: 1 | 2 } = {}) {
  const sandbox = createSandbox();
  const scripts = new Map<string, Step[]>();
  const model = await startModel(({ prompt }) => scripts.get(prompt.split('\n', 1)[0] ?? '') ?? []);
  sandbox.useModel(model.url);
  sandbox.write('home/.config/opencode/service.json', JSON.stringify({ port: await freePort() }));
  const settings = {
    'workbench.reduceMotion': 'on',
    // The built-in JavaScript server would take a core from every new window.
    'files.associations': { '*.js': 'plaintext' },
    'editor.cursorBlinking': 'solid',
    'editor.minimap.enabled': false,
    'window.dialogStyle': 'custom',
    'patchbay.opencode.path': OPENCODE[generation],
    ...options.settings,
  };
  // OpenCode would rather work here than where it is told to.
  const launchedFrom = sandbox.folder('launched from');
  const env = { ...sandbox.env, PWD: launchedFrom, ...options.env };
  const [editor, browser] = await Promise.all([
    startCodeServer(sandbox, { vsix: [VSIX], ...options, env, settings }),
    launchBrowser(),
  ]);
  return {
    sandbox,
    model,
    launchedFrom,
    editorCommand: editor.command,
    processes: (pattern: RegExp) => processesOf(sandbox).filter(({ command }) => pattern.test(command)),
    /** Changes the user's settings from those that the desk began with. */
    configure: (changes: object) => void writeSettings(sandbox, { ...settings, ...changes }),
    /** Has the model take these steps for a prompt with this first line, and returns the line. */
    scripted(line: string, ...steps: Step[]): string {
      scripts.set(line, steps);
      return line;
    },
    openWindow: (workspace?: string, language?: string) =>
      Workbench.open(browser, editor.urlOf(workspace), language),
    async clear(): Promise<void> {
      await browser.close();
      await editor.stop();
      kill(processesOf(sandbox));
      model.stop();
      sandbox.remove();
    },
  };
}
