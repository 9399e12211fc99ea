import { callsOn } from '../../test/rig/calls.ts';
import type { ScriptedCall } from '../../test/rig/script.ts';
import { openConversation, sendTimed, turnEnded } from './conversation.ts';
import { report } from './report.ts';
import { timeToShow } from './screen.ts';
import type { BenchSetup } from './setup.ts';

const { edit, read, write } = callsOn(1);

async function timeReviewAndUndo(setup: BenchSetup, steps: ScriptedCall[][]) {
  const { window, baseline, scripted } = setup;
  await openConversation(setup);
  await baseline('longestBlock');
  await sendTimed(setup, scripted('Change', ...steps.map((tools) => ({ tools }))));
  await window.view.getByRole('button', { name: 'Undo', exact: true }).waitFor({ timeout: 180_000 });
  await turnEnded(setup);
  const click = (name: string) => () => window.view.getByRole('button', { name, exact: true }).click();
  const undo = await timeToShow(window.page, '.notification-toast', 'Redo', click('Undo'));
  await window.clickToast('Redo', 'Redo');
  await window.view.getByRole('button', { name: 'Undo', exact: true }).waitFor();
  await baseline('run', 'notifications.clearAll');
  const review = await timeToShow(window.page, '.monaco-diff-editor .view-line', '', click('Review'));
  return { review, undo, 'longest block of the host': await baseline('longestBlock') };
}

export async function benchChanges(setup: BenchSetup): Promise<void> {
  const manyFiles = (amount: number) => [
    Array.from({ length: amount }, (_, index) => write(`many-${amount}/${index}.txt`, `File ${index}\n`)),
  ];
  function longFile(lines: number): ScriptedCall[][] {
    const text = Array.from({ length: lines }, (_, index) => `Line ${index}.\n`).join('');
    const file = setup.sandbox.write(`project/long-${lines}.txt`, text);
    return [[read(file)], [edit(file, `Line ${lines / 2}.`, 'Changed.')]];
  }

  const cases = [
    ['500 changed files', manyFiles(500), manyFiles(50)],
    ['A 50,000-line file', longFile(50_000), longFile(5000)],
  ] as const;
  for (const [name, large, small] of cases) {
    const [tenth, whole] = [await timeReviewAndUndo(setup, small), await timeReviewAndUndo(setup, large)];
    for (const figure of ['review', 'undo', 'longest block of the host'] as const) {
      report(`${name}, ${figure} (baseline: a tenth)`, 'ms', whole[figure], tenth[figure]);
    }
  }
}
