import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import type { Sandbox } from '../sandbox.ts';
import { obtainCodeServer } from './obtain.ts';

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'git.enabled': false,
  'telemetry.telemetryLevel': 'off',
};

export interface EditorOptions {
  /** Extensions to install first. */
  vsix?: string[];
  settings?: object;
  /** The whole environment of the extension host. The sandbox's by default. */
  env?: NodeJS.ProcessEnv;
  password?: string;
  asksForTrust?: boolean;
}

/** Writes the user's settings, and returns the profile folder that holds them. */
export function writeSettings(sandbox: Sandbox, settings?: object): string {
  sandbox.write('editor/data/User/settings.json', JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
  return join(sandbox.root, 'editor/data');
}

/** VS Code served on loopback, with its profile inside the sandbox. */
export async function startCodeServer(sandbox: Sandbox, options: EditorOptions = {}) {
  const { vsix = [], settings, env = sandbox.env, password, asksForTrust } = options;
  const [node, entry] = await obtainCodeServer();
  const profile = [
    ['--config', sandbox.write('editor/config.yaml', password ? `password: "${password}"` : 'auth: none')],
    ['--user-data-dir', writeSettings(sandbox, settings)],
    ['--extensions-dir', join(sandbox.root, 'editor/extensions')],
  ].flat();
  const run = execa({ extendEnv: false, env: { ...env, EXTENSIONS_GALLERY: '{}' } });
  for (const file of vsix) await run(node, [entry, ...profile, '--install-extension', file]);

  const flags = [
    '--bind-addr=127.0.0.1:0',
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-proxy',
  ];
  if (!asksForTrust) flags.push('--disable-workspace-trust');
  const server = run(node, [entry, ...profile, ...flags], {
    reject: false,
    killDescendants: true,
    killSignal: 'SIGKILL',
  });
  const origin = await new Promise<string>((resolve, reject) => {
    createInterface(server.stdout).on('line', (line) => {
      const address = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
      if (address) resolve(address);
    });
    server.then(({ stderr }) => reject(new Error(`code-server did not start:\n${stderr}`)));
  });

  return {
    /** As `code` is to the desktop editor. */
    command: [node, entry, ...profile],
    /** Opens a folder, a .code-workspace file or, with neither, an empty window. */
    urlOf(workspace?: string): URL {
      const kind = workspace?.endsWith('.code-workspace') ? 'workspace' : 'folder';
      return new URL(`/?${new URLSearchParams(workspace ? { [kind]: workspace } : { ew: 'true' })}`, origin);
    },
    async stop(): Promise<void> {
      server.kill();
      await server;
    },
  };
}
