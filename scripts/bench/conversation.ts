import { setTimeout as sleep } from 'node:timers/promises';
import { callsOn } from '../../test/rig/calls.ts';
import { startHrack } from '../../test/rig/hrack/index.ts';
import { script } from '../../test/rig/script.ts';
import { bareClient } from './bare-client.ts';
import { alternate, report } from './report.ts';
import { timeToShow } from './screen.ts';
import type { Stand } from './stand.ts';

const TOAST = '.notification-toast';

export async function sendTimed({ window }: Stand, message: string): Promise<number> {
  await window.view.getByRole('textbox', { name: 'Message' }).fill(message);
  await sleep(300);
  const pressedAt = Date.now();
  await window.page.keyboard.press('Enter');
  return pressedAt;
}

export const turnEnded = ({ window }: Stand) =>
  window.view.getByRole('status').getByText('Done', { exact: true }).waitFor({ timeout: 120_000 });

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
  const client = await bareClient(stand);
  const bareSession = await client.create();

  const tokens = await alternate(
    9,
    async (round) => {
      const message = scripted(`Say ${round}`, { text: `Token ${round}.` });
      const took = await timeToShow(window.page, '.markdown', `Token ${round}.`, () =>
        sendTimed(stand, message),
      );
      await turnEnded(stand);
      return took;
    },
    async () => {
      await sleep(300);
      const [sentAt, token] = [Date.now(), client.nextToken()];
      await client.prompt(bareSession, 'Say something');
      return (await token) - sentAt;
    },
  );
  report(`Send to first token on ${generation}.x`, 'ms', ...tokens);

  async function request(round: number): Promise<number> {
    const message = scripted(`Ask ${round}`, callsOn(generation).shell(`echo ${round}`));
    const took = await timeToast(stand, `echo ${round}`, async () => {
      const asked = client.nextRequest();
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

/** What any webview pays on top of the bare client: the way to the host and back. */
export async function benchEcho({ window, baseline }: Stand): Promise<void> {
  await baseline('openPage');
  const echo = async (round: number) => {
    await window.view.locator('input').fill(`Echo ${round}`);
    await sleep(300);
    return timeToShow(window.page, 'main', `Echo ${round}`, () => window.page.keyboard.press('Enter'));
  };
  report('A bare webview, key press to an echo from the host', 'ms', ...(await alternate(9, echo)));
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
