import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { ManagedServer } from '../../src/sources/opencode/connection/managed-server.ts';
import { executablesFor, findProgram } from '../../src/sources/opencode/connection/program.ts';
import { OpenCodeSource } from '../../src/sources/opencode/index.ts';
import { createHost } from '../rig/host.ts';
import { createSandbox } from '../rig/sandbox.ts';

let sandbox;
beforeEach(() => {
  sandbox = createSandbox();
});
afterEach(() => sandbox.remove());

describe('the program', () => {
  const bare = () => ({
    HOME: sandbox.home,
    PATH: `.:${join(sandbox.root, 'empty')}`,
    ELECTRON_RUN_AS_NODE: '1',
  });

  test.each(['.opencode/bin', '.nvm/versions/node/v22.1.0/bin'])(
    'is found in ~/%s with a bare PATH',
    async (place) => {
      sandbox.program('home/.nvm/versions/node/v9.0.0/bin/opencode', 'echo 1.0.0');
      const path = sandbox.program(`home/${place}/opencode`, 'echo "opencode v2.99.0$ELECTRON_RUN_AS_NODE"');
      expect(await findProgram(undefined, bare())).toEqual({
        path,
        generation: 2,
        version: 'opencode v2.99.0',
      });
    },
  );

  test('is taken from the setting first, which may start with ~', async () => {
    sandbox.program('home/.opencode/bin/opencode', 'echo "opencode v2.2.5"');
    const path = sandbox.program('home/my tools/oc', 'echo 1.19.5');
    expect(await findProgram('~/my tools/oc', bare())).toMatchObject({ path, generation: 1 });
  });

  test('is missed with the places tried, none of them relative', async () => {
    const problem = await findProgram('no-such-opencode', bare()).catch((error) => error);
    expect(problem.message).toContain(`in: ${join(sandbox.root, 'empty')}, ~/.opencode/bin, `);
    expect(problem.remedies).toEqual(['install-opencode', 'set-opencode-path']);
  });

  test.each([
    ['echo "opencode v3.0.0"', /“opencode v3.0.0”.*1.x and 2.x/],
    ['echo Hello', /“Hello”/],
    ['echo "Illegal instruction" >&2; exit 4', /does not run.*Illegal instruction/],
  ])('is refused if it does `%s`', async (body, message) => {
    await expect(findProgram(sandbox.program('bin/opencode', body), bare())).rejects.toThrow(message);
  });

  test('is never replaced by another when the setting is wrong', async () => {
    sandbox.program('home/.opencode/bin/opencode', 'echo 1.19.5');
    await expect(findProgram('/no/such/opencode', bare())).rejects.toThrow(
      'There is no program at /no/such/opencode',
    );
    await expect(findProgram('./opencode', bare())).rejects.toThrow('must be absolute');
  });

  test('is on Windows the executable behind npm’s shim', () => {
    expect(executablesFor('C:\\My npm\\opencode.cmd', 'win32')).toEqual([
      'C:\\My npm\\opencode.exe',
      'C:\\My npm\\node_modules\\@opencode\\cli\\bin\\opencode.exe',
      'C:\\My npm\\node_modules\\opencode-ai\\bin\\opencode.exe',
    ]);
  });
});

describe('a server URL', () => {
  function prepareAt(serverUrl) {
    const options = {
      path: () => undefined,
      serverUrl: () => serverUrl,
      serverPassword: async () => undefined,
      managedServer: new ManagedServer(sandbox.root, console),
    };
    const source = new OpenCodeSource(createHost(sandbox), options);
    onTestFinished(() => source.dispose());
    return source.prepare(sandbox.folder('project')).catch((problem) => problem);
  }

  test.each([
    [200, '<!doctype html>', 'is not an OpenCode 1.x or 2.x server'],
    [200, '{"version":"3.1.0"}', 'reports the version “3.1.0”'],
    [401, '', 'needs a password'],
  ])('that answers %i %j is explained', async (status, body, message) => {
    const server = createServer((_, response) => response.writeHead(status).end(body)).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close().closeAllConnections());
    await once(server, 'listening');
    expect((await prepareAt(`http://127.0.0.1:${server.address().port}`)).message).toContain(message);
  });

  test.each(['localhost:4096', 'http://me:hunter2@127.0.0.1:4096'])(
    'like %s is refused and not repeated',
    async (url) => {
      const problem = await prepareAt(url);
      expect(problem.remedies).toContain('set-server-url');
      expect(problem.message).not.toContain('hunter2');
    },
  );
});
