import { bareClient } from './bare-client.ts';
import { openConversation, sendTimed, turnEnded } from './conversation.ts';
import { report } from './report.ts';
import { timeToShow, watchLongTasks } from './screen.ts';
import { addressOf, type BenchSetup, until } from './setup.ts';

const MEGABYTE = 1_000_000;

/** Sizes that nothing was tuned to, each beside a tenth of itself: linear work gives a ratio of 10 or less. */
const BIG_ANSWERS: Record<string, (size: number) => string> = {
  'One 1 MB code block': (size) =>
    `\`\`\`js\n${'const value = compute(1, "two");\n'.repeat(size / 33)}\`\`\``,
  'One 1 MB line': (size) => 'many *words* [on] one `line` '.repeat(size / 29),
  '1 MB of Chinese': (size) => '这是一段很长的中文回答，用来测量**显示**的速度。\n\n'.repeat(size / 72),
};

export async function benchBigInput(setup: BenchSetup): Promise<void> {
  const { window, scripted } = setup;
  for (const [name, answerOf] of Object.entries(BIG_ANSWERS)) {
    const times = [];
    for (const size of [MEGABYTE, MEGABYTE / 10]) {
      await openConversation(setup);
      const message = scripted('Big', { text: `${answerOf(size)}\n\nThe end.`, chunk: 2000, delay: 2 });
      const longestTask = await watchLongTasks(window.page);
      const took = await timeToShow(window.page, '.sheet:last-child > p:last-child', 'The end.', () =>
        sendTimed(setup, message),
      );
      await turnEnded(setup);
      times.push({ took, longest: await longestTask() });
    }
    report(`${name}, streamed (baseline: a tenth)`, 'ms', ...times.map(({ took }) => took));
    report(`${name}, longest task (baseline: a tenth)`, 'ms', ...times.map(({ longest }) => longest));
  }

  const times = [];
  for (const size of [10 * MEGABYTE, MEGABYTE]) {
    await openConversation(setup);
    const call = { tool: 'bash', args: { command: `yes output | head -c ${size}` } };
    await sendTimed(setup, scripted('Loud', call, { text: 'The end.' }));
    await window.toast('yes output').waitFor();
    times.push(
      await timeToShow(window.page, '.markdown', 'The end.', () => window.clickToast('yes output', 'Allow')),
    );
  }
  report('10 MB of tool output, Allow to answer (baseline: a tenth)', 'ms', ...times);
}

export async function benchCrowd(setup: BenchSetup): Promise<void> {
  const { window, baseline, model, scripted } = setup;
  await openConversation(setup);
  const client = await bareClient(await addressOf(setup));
  await window.showSessions();
  const sessions: string[] = [];
  const allIdle = () => window.statusBar.getByText('working').waitFor({ state: 'hidden', timeout: 300_000 });

  async function runTurns(atOnce: number, prompt: string): Promise<void> {
    const expected = model.requests.length + atOnce;
    await Promise.all(sessions.slice(0, atOnce).map((id) => client.prompt(id, prompt)));
    await until(() => model.requests.length >= expected);
    await allIdle();
  }

  const blocks = [];
  const streaming = scripted('Crowd', { text: 'word '.repeat(4000), chunk: 40, delay: 10 });
  for (const [listed, atOnce] of [
    [200, 2],
    [2000, 20],
  ] as const) {
    while (sessions.length < listed) sessions.push(await client.create());
    await baseline('longestBlock');
    await runTurns(atOnce, streaming);
    blocks.unshift(await baseline('longestBlock'));
  }
  report('Longest block of the host, 2,000 sessions and 20 streams (baseline: 200 and 2)', 'ms', ...blocks);

  const heaps = [];
  for (const turns of [200, 800]) {
    for (let done = 0; done < turns; done += 20) {
      sessions.push(...sessions.splice(0, 20));
      await runTurns(20, 'Short');
    }
    heaps.unshift(await baseline('heapMegabytes'));
  }
  report("The host's heap after 1,000 turns (baseline: after 200)", 'MB', ...heaps);
}
