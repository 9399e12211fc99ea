import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { authorization } from '../../src/sources/opencode/connection/authorization.ts';
import { ManagedServer } from '../../src/sources/opencode/connection/managed-server.ts';
import { callsOn } from '../rig/calls.ts';
import { startModel } from '../rig/model.ts';
import { freePort } from '../rig/ports.ts';
import { kill, processesOf } from '../rig/processes.ts';
import { createSandbox, OPENCODE } from '../rig/sandbox.ts';
import { openWindow } from './window.ts';

export const GENERATIONS = [1, 2];

/** One machine with one generation of the real OpenCode, and the scripted model. */
export async function createOpenCodeFixture(generation, config = {}) {
  const sandbox = createSandbox();
  // As in the editor's extension host.
  sandbox.env.ELECTRON_RUN_AS_NODE = '1';
  // 2.x asks a model that ran out of room to go on.
  const model = await startModel(({ prompt }) =>
    prompt.includes('output token limit') ? [{ text: '…', finish: 'length' }] : [],
  );
  sandbox.useModel(model.url, config);
  sandbox.write('home/.config/opencode/service.json', JSON.stringify({ port: await freePort() }));
  const managedServer = new ManagedServer(sandbox.folder('storage'), console);

  const windows = [];
  const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
  const processes = (pattern = /./) => processesOf(sandbox).filter(({ command }) => pattern.test(command));

  return {
    generation,
    sandbox,
    model,
    managedServer,
    processes,
    call: callsOn(generation),
    /** `settings` stays live: change it, then call `reconnect`. */
    window(settings = {}) {
      const window = openWindow(sandbox, {
        path: () => ('path' in settings ? settings.path : OPENCODE[generation]),
        serverUrl: () => settings.serverUrl,
        serverPassword: async () => settings.password,
        managedServer,
      });
      windows.push(window);
      return window;
    },
    repository(name, files = {}) {
      const folder = sandbox.folder(name, files);
      execFileSync('git', ['init', '--quiet'], { cwd: folder, env: sandbox.env });
      return folder;
    },
    /** A server as the user would start it by hand. */
    async serve(port, password) {
      const env = { ...sandbox.env, OPENCODE_SERVER_PASSWORD: password };
      const options = { cwd: sandbox.home, env, stdio: 'ignore' };
      const { pid } = spawn(
        OPENCODE[generation],
        ['serve', '--hostname', '127.0.0.1', '--port', `${port}`],
        options,
      );
      const address = { serverUrl: `http://127.0.0.1:${port}`, password };
      const health = generation === 1 ? '/global/health' : '/api/info';
      await vi.waitFor(
        () => callServer(address, 'GET', health, undefined, AbortSignal.timeout(2000)),
        60_000,
      );
      return { ...address, pid };
    },
    servers: () => processes(/opencode\.exe serve/),
    /** Where the server listens and its password, as another client would need them. */
    async address(window) {
      const serverUrl = /^Connected to: .* at (\S+)/m.exec((await window.source.diagnose()).join('\n'))[1];
      if (generation === 2)
        return {
          serverUrl,
          password: readJson(sandbox.env.XDG_STATE_HOME, 'opencode/service.json').password,
        };
      return { serverUrl, password: readJson(window.host.storage, 'server.json').password };
    },
    /** The model's requests for prompts that hold this text. */
    requestsFor: (text) => model.requests.filter(({ prompt }) => prompt.includes(text)),
    async closeWindows() {
      await Promise.all(windows.splice(0).map(({ source }) => source.dispose()));
    },
    async end() {
      await this.closeWindows();
      await vi.waitUntil(() => {
        const left = processes();
        kill(left);
        return left.length === 0;
      }, 30_000);
      model.stop();
      sandbox.remove();
    },
  };
}

/** Calls the server as a client other than Patchbay. */
export async function callServer({ serverUrl, password }, method, path, body, signal) {
  const headers = {
    ...authorization(password),
    'content-type': 'application/json',
  };
  const response = await fetch(`${serverUrl}${path}`, {
    method,
    headers,
    signal,
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  expect(response.ok, text).toBe(true);
  return text && JSON.parse(text);
}

export const COLOUR = {
  header: 'Colour',
  question: 'Which colour?',
  options: [
    { label: 'Red', description: 'Warm' },
    { label: 'Blue', description: 'Cold' },
  ],
};
