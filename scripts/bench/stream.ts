import type { Step } from '../../test/rig/script.ts';
import { openConversation, sendTimed, turnEnded } from './conversation.ts';
import { median, quantile, report } from './report.ts';
import { watchLongTasks } from './screen.ts';
import { addressOf, type BenchSetup } from './setup.ts';

const BLOCKS = 233;

/** 200 KB of Markdown. Each section carries a marker by which its way to the screen is timed. */
const ANSWER = Array.from({ length: BLOCKS }, (_, index) => {
  const prose = `Step ${index} changes \`value${index}\` and **keeps** the rest as it was. `.repeat(7);
  const code = Array.from(
    { length: 8 },
    (_, line) => `const value${index}_${line} = compute("item ${line}", ${index});`,
  );
  return `## Section ${index}\n\n${prose}\n\n- first point\n- second point\n\n\`\`\`ts\n${code.join('\n')}\n\`\`\`\n\n⟦${index}⟧\n\n`;
}).join('');

async function measureStream(setup: BenchSetup, start: () => Promise<unknown>) {
  const { window, model } = setup;
  const snapshots = await window.view.locator('main').evaluateHandle((main, blocks) => {
    const seenAt: number[] = [];
    const { promise, resolve } = Promise.withResolvers<number[]>();
    function look(): void {
      // Read from the end, so that looking costs the same however long the page is.
      const texts = document.createTreeWalker(main, NodeFilter.SHOW_ALL);
      while (texts.lastChild());
      let tail = texts.currentNode.nodeValue ?? '';
      while (tail.length < 1500 && texts.previousNode()) tail = (texts.currentNode.nodeValue ?? '') + tail;
      const [, newest = -1] = /⟦(\d+)⟧[^⟦]*$/.exec(tail) ?? [];
      while (seenAt.length <= Number(newest)) seenAt.push(Date.now());
      if (seenAt.length < blocks) requestAnimationFrame(look);
      else resolve(seenAt);
    }
    look();
    return { promise };
  }, BLOCKS);
  const sentAt: number[] = [];
  model.onChunk((text) => text.includes('⟧') && sentAt.push(Date.now()));
  const longestTask = await watchLongTasks(window.page);
  await start();
  const lags = (await snapshots.evaluate(({ promise }) => promise)).map(
    (at, index) => at - (sentAt[index] ?? 0),
  );
  return { median: median(lags), p95: quantile(lags, 0.95), longest: await longestTask() };
}

export async function benchStream(setup: BenchSetup): Promise<void> {
  const step: Step = { text: ANSWER, chunk: 100, delay: 5 };
  const prompt = setup.scripted('Stream', step);
  async function onBarePage(start: () => Promise<unknown>) {
    await setup.window.tidy();
    await setup.baseline('openPage');
    return measureStream(setup, start);
  }

  await openConversation(setup);
  await setup.baseline('connectPage', await addressOf(setup));
  const rounds: Record<'ours' | 'floor' | 'bare', Awaited<ReturnType<typeof measureStream>>>[] = [];
  for (let round = 0; round < 3; round++) {
    await openConversation(setup);
    rounds.push({
      ours: await measureStream(setup, () => sendTimed(setup, prompt)).finally(() => turnEnded(setup)),
      floor: await onBarePage(() => sendTimed(setup, prompt)),
      bare: await onBarePage(() => setup.baseline('streamToPage', setup.model.url, prompt)),
    });
  }
  const names = { median: 'median lag', p95: 'p95 lag', longest: 'longest task over 50 ms' } as const;
  for (const figure of ['median', 'p95', 'longest'] as const) {
    const of = (way: 'ours' | 'floor' | 'bare') => median(rounds.map((each) => each[way][figure]));
    const name = `200 KB stream on ${setup.generation}.x, ${names[figure]}`;
    report(name, 'ms', of('ours'), of('bare'));
    if (figure !== 'longest')
      report(`Floor of the ${name}: the bare page through OpenCode`, 'ms', of('floor'), of('bare'));
  }
}
