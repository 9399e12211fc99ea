import { expect, test } from 'vitest';
import { executablePaths, socketPaths, tokenPaths } from '../../src/sources/hrack/install-paths.ts';
import { localFolder, workspaceFor } from '../../src/sources/hrack/wsl-paths.ts';

const machine = (platform, env) => ({ platform, env, user: 'Ada  Lövelace' });
const MACHINES = {
  linux: machine('linux', { HOME: '/home/ada', XDG_RUNTIME_DIR: '/run/user/7', PATH: '/usr/bin::.' }),
  macos: machine('darwin', { HOME: '/Users/ada' }),
  windows: machine('win32', { APPDATA: 'C:\\Roaming', LOCALAPPDATA: 'C:\\Local', Path: '.;D:\\my tools' }),
  wsl: machine('linux', { WSL_DISTRO_NAME: 'Ubuntu' }),
};
const runtime = (name) =>
  /^[A-Z]/.test(name) ? { kind: 'wsl', distro: name } : { kind: 'host', platform: name };

test.each([
  [
    'linux',
    ['/run/user/7/hrack/bridge.sock', '/home/ada/.hrack/bridge.sock'],
    '/home/ada/.config/HRack/bridge.token',
    ['/usr/bin/hrack', '/opt/HRack/hrack'],
  ],
  [
    'macos',
    ['/Users/ada/.hrack/bridge.sock'],
    '/Users/ada/Library/Application Support/HRack/bridge.token',
    ['/Applications/HRack.app/Contents/MacOS/HRack'],
  ],
  [
    'windows',
    ['\\\\.\\pipe\\hrack-bridge-Ada_L_velace'],
    'C:\\Roaming\\HRack\\bridge.token',
    ['D:\\my tools\\HRack.exe', 'C:\\Local\\Programs\\HRack\\HRack.exe'],
  ],
])("HRack's places on %s leave out the working directory", (name, sockets, token, executables) => {
  expect(socketPaths(MACHINES[name])).toEqual(sockets);
  expect(tokenPaths(MACHINES[name])).toEqual([token, token.replace('HRack', 'HRack Dev')]);
  expect(executablePaths(MACHINES[name])).toEqual(executables);
});

test("HRack's own variables and a configured path replace the usual places", () => {
  const moved = machine('linux', {
    ...MACHINES.linux.env,
    HRACK_BRIDGE_SOCKET: '/s',
    HRACK_USER_DATA_DIR: '/data',
  });
  expect([socketPaths(moved), tokenPaths(moved), executablePaths(moved, '~/HRack.AppImage')]).toEqual([
    ['/s'],
    ['/data/bridge.token'],
    ['/home/ada/HRack.AppImage'],
  ]);
});

test.each([
  ['linux', 'linux', '/mnt/c/p', '/mnt/c/p'],
  ['windows', 'windows', 'C:\\p', 'C:\\p'],
  ['windows', 'Ubuntu', '/home/ada/my p', '\\\\wsl.localhost\\Ubuntu\\home\\ada\\my p'],
  ['windows', 'Ubuntu', '/mnt/c/p', 'C:\\p'],
  ['wsl', 'Ubuntu', '/home/ada/p', '/home/ada/p'],
  ['wsl', 'Debian', '/home/ada/p', '\\\\wsl.localhost\\Debian\\home\\ada\\p'],
  ['wsl', 'Debian', '/mnt/d/p', '/mnt/d/p'],
  ['wsl', 'windows', 'C:\\Users\\p', '/mnt/c/Users/p'],
  ['wsl', 'windows', '\\\\wsl$\\ubuntu\\home\\p', '/home/p'],
])('a window on %s opens the %s tab in %s as %s', (window, installation, workspace, folder) => {
  expect(localFolder(workspace, runtime(installation), MACHINES[window])).toBe(folder);
});

test.each([
  ['macos', 'macos', '/Users/ada/p', '/Users/ada/p'],
  ['windows', 'Ubuntu', '\\\\wsl$\\Ubuntu\\home\\p', '/home/p'],
  ['windows', 'Ubuntu', 'c:\\p', 'c:\\p'],
  ['wsl', 'Ubuntu', '/home/p', '/home/p'],
  ['wsl', 'windows', '/home/p', '\\\\wsl.localhost\\Ubuntu\\home\\p'],
  ['wsl', 'windows', '/mnt/c/p', 'C:\\p'],
])('a window on %s gives the %s installation %s as %s', (window, installation, folder, workspace) => {
  expect(workspaceFor(folder, runtime(installation), MACHINES[window])).toBe(workspace);
});

test.each([
  ['windows', '\\\\wsl$\\Ubuntu\\home\\p'],
  ['windows', '\\\\server\\share\\p'],
  ['wsl', '/home/p'],
])('a window on %s does not give Debian %s, and names the folder', (window, folder) => {
  expect(() => workspaceFor(folder, runtime('Debian'), MACHINES[window])).toThrow(
    `Debian cannot open ${folder}`,
  );
});
