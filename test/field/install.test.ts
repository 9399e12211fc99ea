import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { BUGGY } from '../browser/fixture.ts';
import { callsOn } from '../rig/calls.ts';
import { setUpEditor } from '../rig/editor/fixture.ts';
import { PROJECT_ROOT } from '../rig/sandbox.ts';

const { read, edit, shell } = callsOn(1);

const WAYS = {
  async tarball(destination) {
    const { stdout } = await execa({
      cwd: PROJECT_ROOT,
    })`npm pack --ignore-scripts --pack-destination ${destination}`;
    return join(destination, stdout.split('\n').at(-1));
  },
  // This is what was last committed.
  'git URL': async () => `git+${pathToFileURL(PROJECT_ROOT)}`,
};

it.each(Object.keys(WAYS))(
  'installs from a %s, and then fixes a selection',
  { timeout: 300_000 },
  async (way) => {
    const fixture = await setUpEditor({ vsix: [] });
    onTestFinished(fixture.clear);
    const { sandbox } = fixture;
    const cwd = sandbox.folder('elsewhere', { 'package.json': '{}' });
    await execa({ cwd, env: { npm_config_local_prefix: undefined } })`npm install ${await WAYS[way](cwd)}`;

    sandbox.program('bin/code', `exec ${fixture.editorCommand.map((word) => `'${word}'`).join(' ')} "$@"`);
    const env = { ...sandbox.env, PATH: join(sandbox.root, 'bin') + delimiter + process.env.PATH };
    await execa(join(cwd, 'node_modules/.bin/opencode-patchbay'), { cwd, env, extendEnv: false });

    const folder = sandbox.folder('project', { 'add.js': BUGGY });
    const window = await fixture.openWindow(folder);
    await window.showSessions();
    await window.delegate(
      'add.js',
      fixture.scripted('Fix', read('add.js'), edit('add.js', '-', '+'), shell('ls')),
    );
    await window.clickToast('wants to run: ls', 'Allow');
    await window.toast('Done: “Fix”').waitFor();
    expect(readFileSync(join(folder, 'add.js'), 'utf8')).toContain('a + b');

    const listing = await execa(join(cwd, 'node_modules/.bin/patchbay'), ['list'], {
      cwd: folder,
      env,
      extendEnv: false,
    });
    expect(listing.stdout).toMatch(/done.*Fix/);
  },
);
