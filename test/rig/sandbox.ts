import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';

export const PROJECT_ROOT = resolve(import.meta.dirname, '../..');

/** The pinned real programs, by generation. */
export const OPENCODE = {
  1: join(PROJECT_ROOT, 'node_modules/opencode-ai/bin/opencode.exe'),
  2: join(PROJECT_ROOT, 'node_modules/@opencode/cli/bin/opencode.exe'),
};

export type Sandbox = ReturnType<typeof createSandbox>;

/** A throwaway home, so that nothing reads or writes the user's OpenCode, HRack or Patchbay. */
export function createSandbox() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'patchbay-')));
  const home = join(root, 'home');
  const runtime = join(root, 'run');
  for (const folder of [home, runtime]) mkdirSync(folder, { mode: 0o700 });

  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(OPENCODE|HRACK)_|_API_KEY$/.test(name),
  );
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(inherited),
    HOME: home,
    USERPROFILE: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_CACHE_HOME: join(home, '.cache'),
    XDG_STATE_HOME: join(home, '.local/state'),
    XDG_RUNTIME_DIR: runtime,
    PATCHBAY_HOME: join(home, 'patchbay'),
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_SHARE: '1',
    // OpenCode otherwise fetches its plugin package into every new home.
    npm_config_offline: 'true',
  };

  function write(path: string, content: string | Uint8Array): string {
    const file = resolve(root, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  /** Makes a shell script and returns its path. */
  function program(path: string, script: string): string {
    const file = write(path, `#!/bin/sh\n${script}\n`);
    chmodSync(file, 0o755);
    return file;
  }

  return {
    root,
    home,
    env,
    write,
    program,
    /** Makes a shell script that is found by this name, and returns its path. */
    programOnPath(name: string, script: string): string {
      env.PATH = join(root, 'bin') + delimiter + env.PATH;
      return program(join('bin', name), script);
    },
    /** Makes a project folder with these files and returns its path. */
    folder(name: string, files: Record<string, string | Uint8Array> = {}): string {
      mkdirSync(join(root, name), { recursive: true });
      for (const [path, content] of Object.entries(files)) write(join(name, path), content);
      return join(root, name);
    },
    /** Gives OpenCode the scripted model as its only one, plus any of the user's own configuration. */
    useModel(url: string, config: object = {}): void {
      write('home/.config/opencode/opencode.json', JSON.stringify({ ...scriptedConfig(url), ...config }));
    },
    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}

function scriptedConfig(baseURL: string) {
  const scripted = { name: 'Scripted', tool_call: true, limit: { context: 2_000_000, output: 1_000_000 } };
  const other = {
    ...scripted,
    name: 'Other',
    modalities: { input: ['text', 'image'], output: ['text'] },
    variants: { high: { reasoningEffort: 'high' } },
  };
  return {
    model: 'local/scripted',
    small_model: 'local/scripted',
    enabled_providers: ['local'],
    autoupdate: false,
    share: 'disabled',
    provider: {
      local: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL, apiKey: 'sk-scripted-secret' },
        models: { scripted, other },
      },
    },
  };
}
