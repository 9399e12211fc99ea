import { setTimeout as sleep } from 'node:timers/promises';
import { importSession } from '../../test/rig/long-session.ts';
import { alternate, median, report } from './report.ts';
import { heapMegabytes, timeToShow } from './screen.ts';
import { type BenchSetup, setUpBench } from './setup.ts';

async function openTimed(setup: BenchSetup, selector: string, text: string, act: () => Promise<unknown>) {
  await setup.window.tidy();
  await sleep(500);
  return timeToShow(setup.window.page, selector, text, act);
}

const openBarePage = (setup: BenchSetup) =>
  openTimed(setup, 'main', 'Bare page', () => setup.baseline('openPage'));

export async function benchNewSession(): Promise<void> {
  const [ours, bare]: [number[], number[]] = [[], []];
  for (let round = 0; round < 3; round++) {
    const setup = await setUpBench(1);
    // The editor's first webview pays for its service worker, whoever opens it.
    await openBarePage(setup);
    bare.push(await openBarePage(setup));
    ours.push(
      await openTimed(setup, 'textarea[aria-label=Message]', '', () =>
        setup.baseline('run', 'patchbay.newSession'),
      ),
    );
    await setup.clear();
  }
  report('New session to message box, server cold', 'ms', median(ours), median(bare));
}

/** Each round opens a session that this window has not opened before. */
export async function benchLongSessions(setup: BenchSetup): Promise<void> {
  const { window, sandbox, folder, baseline } = setup;
  const ROUNDS = 3;
  for (let round = 0; round < ROUNDS; round++) {
    for (const turns of [500, 5000]) await importSession(sandbox, folder, `Long ${turns}/${round}`, turns);
  }
  await window.showSessions();
  await baseline('run', 'patchbay.loadSessions');
  await baseline('run', 'patchbay.refresh');
  await window.row('Long 5000/0').waitFor();
  const open = (turns: number) => (round: number) =>
    openTimed(setup, '.markdown', `Answer ${turns}.`, async () => {
      const row = window.row(`Long ${turns}/${round}`);
      await row.hover({ position: { x: 60, y: 10 } });
      const clickedAt = Date.now();
      await window.page.mouse.down();
      await window.page.mouse.up();
      return clickedAt;
    });
  const [thousand, tenThousand, bare] = await alternate(ROUNDS, open(500), open(5000), () =>
    openBarePage(setup),
  );
  report('Open 1,000 messages', 'ms', thousand, bare);
  report('Open 10,000 messages', 'ms', tenThousand, bare);

  const weigh = async () =>
    [await heapMegabytes(window.page), await window.view.locator('*').count()] as const;
  const [bareHeap, bareElements] = await weigh();
  await open(500)(0);
  await sleep(1000);
  const [heap, elements] = await weigh();
  report('Added heap at 1,000 messages', 'MB', heap - bareHeap);
  report('Added elements at 1,000 messages', '', elements - bareElements);

  for (const turns of [500, 5000]) {
    await open(turns)(1);
    const search = async () => {
      await baseline('run', 'patchbay.search');
      await window.waitForQuickInput('Search');
      await window.quickBox.fill('Answer 1.');
    };
    const messages = `${(turns * 2).toLocaleString('en')} messages`;
    report(
      `Search ${messages}, none loaded`,
      'ms',
      await timeToShow(window.page, '.quick-input-title', '1 found', search),
    );
    await window.page.keyboard.press('Escape');
    await open(turns)(2);
    const exporting = () => baseline('run', 'patchbay.export');
    report(
      `Export ${messages}, none loaded`,
      'ms',
      await timeToShow(window.page, '.view-line', 'Question', exporting),
    );
    await baseline('run', 'workbench.action.revertAndCloseActiveEditor');
  }
}
