import { setTimeout as sleep } from 'node:timers/promises';
import type { FrameLocator } from 'playwright-core';
import { callsOn } from '../../test/rig/calls.ts';
import { startHrack } from '../../test/rig/hrack/index.ts';
import { script } from '../../test/rig/script.ts';
import { bareClient } from './bare-client.ts';
import { alternate, report } from './report.ts';
import { timeToShow } from './screen.ts';
import { addressOf, type Stand } from './setup.ts';

const TOAST = '.notification-toast';

export async function sendTimed({ window }: Stand, message: string, view = window.view): Promise<number> {
  await view.getByRole('textbox', { name: 'Message' }).fill(message);
  await sleep(300);
  const pressedAt = Date.now();
  await window.page.keyboard.press('Enter');
  return pressedAt;
}

export const turnEnded = ({ window }: Stand, view = window.view) =>
  view.getByRole('status').getByText('Done', { exact: true }).waitFor({ timeout: 120_000 });

export async function openConversation(stand: Stand): Promise<void> {
  await stand.window.tidy();
  await stand.baseline('run', 'patchbay.newSession');
  await sendTimed(stand, 'Warm up');
  await turnEnded(stand);
}

async function timeToast(stand: Stand, text: string, act: () => Promise<unknown>): Promise<number> {
  // The editor holds back toasts that follow each other closely.
  await sleep(1000);
  const took = await timeToShow(stand.window.page, TOAST, text, act);
  await stand.window.clickToast(text, 'Allow');
  return took;
}

const bareToast = (stand: Stand) => (round: number) =>
  timeToast(stand, `Bare ${round}`, () => stand.baseline('notify', `Bare ${round}`));

export async function benchConversation(stand: Stand): Promise<void> {
  const { generation, window, scripted } = stand;
  await openConversation(stand);
  const address = await addressOf(stand);
  const client = await bareClient(address);
  const bareSession = await client.create();

  await stand.baseline('openPage', 'Beside');
  await stand.baseline('connectPage', address);
  const [turnView, barePage] = [window.viewAt(0), window.viewAt(1)];

  const firstToken = (view: FrameLocator, selector: string, token: string) =>
    timeToShow(window.page, selector, token, () =>
      sendTimed(stand, scripted(`Say ${token}`, { text: token }), view),
    );
  const [ours, floor, bare] = await alternate(
    25,
    (round) => firstToken(turnView, '.markdown', `Token ${round}.`).finally(() => turnEnded(stand, turnView)),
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
  await openConversation(stand);

  async function request(round: number): Promise<number> {
    const message = scripted(`Ask ${round}`, callsOn(generation).shell(`echo ${round}`));
    const took = await timeToast(stand, `echo ${round}`, async () => {
      const asked = client.next('permission.asked');
      await sendTimed(stand, message);
      return asked;
    });
    await turnEnded(stand);
    return took;
  }
  report(
    `Request to notification on ${generation}.x`,
    'ms',
    ...(await alternate(7, request, bareToast(stand))),
  );
}

export async function benchHrack(stand: Stand): Promise<void> {
  const hrack = await startHrack(stand.sandbox);
  const tab = hrack.openTab({ folder: stand.folder, name: 'Tab' });
  await stand.window.showSessions();
  await stand.window.row('Tab, Idle').waitFor();
  const request = (round: number) =>
    timeToast(
      stand,
      `ls ${round}`,
      async () => void tab.type(script({ tool: 'bash', args: { command: `ls ${round}` } })),
    );
  report(
    "Request to notification on HRack's socket",
    'ms',
    ...(await alternate(7, request, bareToast(stand))),
  );
  await hrack.stop();
}
