import { globSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { BUGGY, useEditor } from '../browser/fixture.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { occupy } from '../rig/ports.ts';
import { kill } from '../rig/processes.ts';
import { OPENCODE } from '../rig/sandbox.ts';

describe('finding and starting the program', () => {
  const fixture = useEditor();

  it('environment leak: the hrack command does not inherit ELECTRON_RUN_AS_NODE', async () => {
    const seen = fixture.sandbox.write('seen', '');
    await fixture.reloadWith({
      'patchbay.hrack.path': fixture.sandbox.program('stub/hrack', `env > '${seen}'; echo []`),
    });
    await expect.poll(() => readFileSync(seen, 'utf8')).toContain('HOME=');
    expect(readFileSync(seen, 'utf8')).not.toContain('ELECTRON_RUN_AS_NODE');
  });

  it('version drift: an unknown version is refused by name', async () => {
    await fixture.reloadWith({
      'patchbay.opencode.path': fixture.sandbox.program('stub/opencode', 'echo 3.0.0'),
    });
    await fixture.window.delegate('add.js', 'From the future');
    await fixture.window.toast('“3.0.0”. Patchbay works with OpenCode 1.x and 2.x').waitFor();
  });

  it('argument limit: a 200 KB selection reaches an HRack tab as a reference', async () => {
    const { window, sandbox, folder } = fixture;
    const hrack = await startHrack(sandbox);
    onTestFinished(hrack.stop);
    sandbox.write(join(folder, 'big.txt'), 'many words on a line\n'.repeat(10_000));
    const tab = hrack.openTab({ folder, name: 'Tab' });
    await fixture.reloadWith({ 'patchbay.hrack.path': hrack.executable });
    await window.row('Tab, Idle').waitFor();
    await window.openFile('big.txt');
    await window.page.keyboard.press('ControlOrMeta+a');
    await window.run('Patchbay: Send Selection to Session');
    await window.enter('Send Selection', 'Count');
    await expect.poll(() => tab.prompts).toEqual([expect.stringContaining('big.txt, lines 1-10000')]);
  });

  it('path translation: a folder that was deleted is named', async () => {
    const { window, folder } = fixture;
    await fixture.reloadWith({});
    await window.run('Patchbay: New OpenCode Session');
    await window.view.getByRole('textbox', { name: 'Message' }).waitFor();
    rmSync(folder, { recursive: true });
    await window.sendInView('Anyone there?');
    await window.toast(`The folder ${folder} does not exist`).waitFor();
  });
});

describe('the lifetime of a 1.x server behind a wrapper', () => {
  const fixture = useEditor({ env: { PATCHBAY_LINGER_MS: '15000' } }, ({ sandbox, configure }) =>
    configure({ 'patchbay.opencode.path': sandbox.program('wrapper', `'${OPENCODE[1]}' "$@"; exit`) }),
  );
  const servers = () => fixture.processes(/opencode\.exe serve/);
  const hosts = () => fixture.processes(/extensionHost/);
  const address = async () => {
    await fixture.window.run('Patchbay: Diagnose');
    return /http\S+/.exec(
      await fixture.window.page.locator('.view-line', { hasText: /Connected.to/ }).innerText(),
    )[0];
  };

  it('port clash, open server: starts beside a taken port, on loopback, behind a password', async () => {
    onTestFinished(occupy(4096));
    await fixture.window.delegate('add.js', 'First');
    await fixture.window.toast('Done: “First”').waitFor();

    const url = await address();
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:(?!4096)/);
    expect((await fetch(`${url}/session`)).status).toBe(401);
    const record = `${fixture.sandbox.env.PATCHBAY_HOME}/server.json`;
    const { password } = JSON.parse(readFileSync(record, 'utf8'));
    const logs = globSync(`${fixture.sandbox.root}/**/*.log`).map((file) => readFileSync(file, 'utf8'));
    expect(logs.join()).toContain('Connected to OpenCode');
    expect(JSON.stringify([logs, fixture.processes(/./)])).not.toContain(password);
  });

  it('orphan grandchild: five reloads leave the one server', async () => {
    const before = servers();
    for (let round = 0; round < 5; round++) {
      await fixture.reloadWith();
      await fixture.window.row('First, Done').waitFor();
    }
    expect([before.length, servers()]).toEqual([1, before]);
  });

  it('orphan: the server outlives a killed host while another window has it, and no longer', async () => {
    await expect.poll(hosts).toHaveLength(1);
    const [first, before] = [hosts(), servers()];
    const other = await fixture.openWindow(fixture.sandbox.folder('other', { 'add.js': BUGGY }));
    await other.showSessions();
    await other.delegate('add.js', 'Second');
    await other.toast('Done: “Second”').waitFor();

    // Off the network first, or the editor would start another host.
    await fixture.window.page.context().setOffline(true);
    kill(first);
    await other.delegate('add.js', 'Third');
    await other.toast('Done: “Third”').waitFor();
    expect(servers()).toEqual(before);
    await other.page.context().setOffline(true);
    kill(hosts());
    await expect
      .poll(() => fixture.processes(/opencode\.exe|engine\.cjs|wrapper/), { timeout: 60_000 })
      .toEqual([]);
    await fixture.window.page.context().setOffline(false);
  });
});
