import { setTimeout as sleep } from 'node:timers/promises';
import type { FrameLocator } from 'playwright-core';
import { callsOn } from '../../test/rig/calls.ts';
import { startHrack } from '../../test/rig/hrack/index.ts';
import { script } from '../../test/rig/script.ts';
import { bareClient } from './bare-client.ts';
import { alternate, report } from './report.ts';
import { timeToShow } from './screen.ts';
import { addressOf, type BenchSetup } from './setup.ts';

const TOAST = '.notification-toast';

export async function sendTimed(
  { window }: BenchSetup,
  message: string,
  view = window.view,
): Promise<number> {
  await view.getByRole('textbox', { name: 'Message' }).fill(message);
  await sleep(300);
  const pressedAt = Date.now();
  await window.page.keyboard.press('Enter');
  return pressedAt;
}

export const turnEnded = ({ window }: BenchSetup, view = window.view) =>
  view.getByRole('status').getByText('Done', { exact: true }).waitFor({ timeout: 120_000 });

export async function openConversation(setup: BenchSetup): Promise<void> {
  await setup.window.tidy();
  await setup.baseline('run', 'patchbay.newSession');
  await sendTimed(setup, 'Warm up');
  await turnEnded(setup);
}

async function timeToast(setup: BenchSetup, text: string, act: () => Promise<unknown>): Promise<number> {
  // The editor holds back toasts that follow each other closely.
  await sleep(1000);
  const took = await timeToShow(setup.window.page, TOAST, text, act);
  await setup.window.clickToast(text, 'Allow');
  return took;
}

const bareToast = (setup: BenchSetup) => (round: number) =>
  timeToast(setup, `Bare ${round}`, () => setup.baseline('notify', `Bare ${round}`));

export async function benchConversation(setup: BenchSetup): Promise<void> {
  const { generation, window, scripted } = setup;
  await openConversation(setup);
  const address = await addressOf(setup);
  const client = await bareClient(address);
  const bareSession = await client.create();

  await setup.baseline('openPage', 'Beside');
  await setup.baseline('connectPage', address);
  const [turnView, barePage] = [window.viewAt(0), window.viewAt(1)];

  const firstToken = (view: FrameLocator, selector: string, token: string) =>
    timeToShow(window.page, selector, token, () =>
      sendTimed(setup, scripted(`Say ${token}`, { text: token }), view),
    );
  const [ours, floor, bare] = await alternate(
    25,
    (round) => firstToken(turnView, '.markdown', `Token ${round}.`).finally(() => turnEnded(setup, turnView)),
    (round) => firstToken(barePage, 'main', `Bare ${round}.`),
    async () => {
      await sleep(300);
      const [sentAt, token] = [Date.now(), client.next('text')];
      await client.prompt(bareSession, 'Say something');
      return (await token) - sentAt;
    },
  );
  report(`Send to first token on ${generation}.x`, 'ms', ours, bare);
  report(`Floor of the first token on ${generation}.x: a bare page on the bare client`, 'ms', floor, bare);
  await openConversation(setup);

  async function request(round: number): Promise<number> {
    const message = scripted(`Ask ${round}`, callsOn(generation).shell(`echo ${round}`));
    const took = await timeToast(setup, `echo ${round}`, async () => {
      const asked = client.next('permission.asked');
      await sendTimed(setup, message);
      return asked;
    });
    await turnEnded(setup);
    return took;
  }
  report(
    `Request to notification on ${generation}.x`,
    'ms',
    ...(await alternate(7, request, bareToast(setup))),
  );
}

export async function benchHrack(setup: BenchSetup): Promise<void> {
  const hrack = await startHrack(setup.sandbox);
  const tab = hrack.openTab({ folder: setup.folder, name: 'Tab' });
  await setup.window.showSessions();
  await setup.window.row('Tab, Idle').waitFor();
  const request = (round: number) =>
    timeToast(
      setup,
      `ls ${round}`,
      async () => void tab.type(script({ tool: 'bash', args: { command: `ls ${round}` } })),
    );
  report(
    "Request to notification on HRack's socket",
    'ms',
    ...(await alternate(7, request, bareToast(setup))),
  );
  await hrack.stop();
}
