import { join } from 'node:path';
import { expect, test } from 'vitest';
import { disarmed } from '../../src/sources/hrack/shell-mode.ts';
import { HOST, Refused } from '../rig/hrack/app.ts';
import { useHrack, useSandbox, useWindow } from './fixture.ts';
import { linesOf, promptsOf } from './recordings.ts';

const wsl = (distro, id) => ({ installationId: `opencode:${id}`, runtime: { kind: 'wsl', distro } });
const UBUNTU = wsl('Ubuntu', 'df0c33939889e565');

async function useCreate({ timings = {}, ...options } = {}) {
  const { sandbox, folder } = useSandbox();
  const hrack = await useHrack(sandbox, options);
  const window = useWindow(sandbox, { timings });
  const usual = { folder, installationId: HOST.installationId, model: 'local/scripted', mode: 'build' };
  return {
    ...window,
    sandbox,
    folder,
    hrack,
    create: (tab = {}) => window.source.create({ ...usual, ...tab }),
  };
}

test('a tab is created in plan mode on the installation that was named', async () => {
  const { store, hrack, folder, create } = await useCreate();
  const session = await create({ mode: 'plan', title: 'Think first' });
  expect(store.sessions).toEqual([session]);
  expect(session).toMatchObject({ title: 'Think first', state: 'idle', folder });
  expect(hrack.callsTo('opencode.create')).toMatchObject([
    { agent: 'plan', installationId: HOST.installationId },
  ]);
});

test('new tabs are named after their folder, each differently', async () => {
  const { create } = await useCreate();
  const together = await Promise.all([create(), create()]);
  expect([...together, await create()].map(({ title }) => title)).toEqual([
    'project',
    'project 2',
    'project 3',
  ]);
});

test('a message sent right after create arrives, because create waits for the tab to start', async () => {
  const { source, hrack, create } = await useCreate({ timings: { startUp: 400 } });
  hrack.gates.hold('start-up');
  hrack.bridge.intercept = ({ method }) =>
    method === 'opencode.create' && void setTimeout(() => hrack.gates.release('start-up'), 300);
  const [first] = promptsOf('send-right-after-create');
  await source.send(await create(), first);
  expect(hrack.app.tabs[0].prompts).toEqual([disarmed(first)]);
});

test('installations are read from the error that names them, and outlast the silent default', async () => {
  const { source, sandbox, hrack, create } = await useCreate({ installations: [HOST, UBUNTU] });
  expect(() => hrack.app.installation()).toThrow(linesOf('multiple-installations')[1].message.error.message);
  const both = [
    { id: HOST.installationId, label: 'Host: Linux' },
    { id: UBUNTU.installationId, label: 'WSL: Ubuntu' },
  ];
  expect(await source.installations()).toEqual(both);
  await create();
  await source.dispose();
  expect(hrack.app.installation()).toBe(HOST);
  expect(await useWindow(sandbox).source.installations()).toEqual(both);
});

test("an open tab's installation is known too, and two in one place are told apart", async () => {
  const twin = wsl('Ubuntu', '0123456789abcdef');
  const { source, hrack, folder } = await useCreate({ installations: [HOST, UBUNTU, twin] });
  for (const installation of [UBUNTU, twin, HOST]) hrack.openTab({ folder, installation });
  const labels = (await source.installations()).map(({ label }) => label);
  expect(labels).toEqual([
    `WSL: Ubuntu, ${UBUNTU.installationId}`,
    `WSL: Ubuntu, ${twin.installationId}`,
    'Host: Linux',
  ]);
});

test('an installation that HRack has lost is forgotten', async () => {
  const { source, hrack } = await useCreate({ installations: [HOST, UBUNTU] });
  await source.installations();
  hrack.app.installations = [HOST];
  await expect(source.models(UBUNTU.installationId)).rejects.toThrow('installation not found');
  expect(await source.installations()).toMatchObject([{ id: HOST.installationId }]);
});

test('finding the only installation and its models takes one slow call, not two', async () => {
  const { source, hrack } = await useCreate();
  const [{ id }] = await source.installations();
  expect(await source.models(id)).toEqual(['local/scripted']);
  expect(hrack.callsTo('opencode.models')).toHaveLength(1);
});

test('no installation, no model and no HRack are each named', async () => {
  const { source, hrack } = await useCreate({ installations: [], models: [] });
  await expect(source.installations()).rejects.toThrow('No OpenCode installation found');
  hrack.app.installations = [HOST];
  await expect(source.models(HOST.installationId)).rejects.toMatchObject({ remedies: ['connect-model'] });
  await hrack.stop();
  await expect(source.installations()).rejects.toThrow('HRack is not running');
});

test('what HRack would refuse is refused first, with the reason', async () => {
  const { hrack, create } = await useCreate();
  const recorded = (id) => linesOf('errors').find(({ message }) => message.id === id).message.params;
  await expect(create({ model: recorded('r9').model })).rejects.toThrow(/one slash.*switch in HRack/);
  await expect(create({ title: recorded('r12').name })).rejects.toThrow('1 to 128 characters');
  expect(hrack.callsTo('opencode.create')).toEqual([]);
});

test('a model id that HRack lists cut short is offered once', async () => {
  const { source } = await useCreate({
    models: ['local/scripted', 'local/vendor/model-a', 'local/vendor/model-b'],
  });
  const { models } = linesOf('multiple-installations').find(({ message }) => message.result?.models).message
    .result;
  expect(await source.models(HOST.installationId)).toEqual(models.map(({ id }) => id));
});

test('a missing folder is named', async () => {
  const { folder, create } = await useCreate();
  const missing = join(folder, 'missing');
  await expect(create({ folder: missing })).rejects.toThrow(`cannot find the folder ${missing}`);
});

test('OpenCode 2.x is named when the tab dies or never registers', async () => {
  const { store, hrack, create } = await useCreate();
  hrack.app.nextStart = 'never';
  await expect(create()).rejects.toThrow('OpenCode 2.x, which HRack cannot host');
  hrack.bridge.intercept = ({ method }) => {
    if (method === 'opencode.create')
      throw new Refused('unavailable', 'Timed out waiting for the OpenCode tab to register');
  };
  await expect(create()).rejects.toThrow('OpenCode 2.x, which HRack cannot host');
  expect(store.sessions).toEqual([]);
});
