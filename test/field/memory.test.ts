import { expect, it } from 'vitest';
import { heapMegabytes } from '../../scripts/bench/screen.ts';
import { useEditor } from '../browser/fixture.ts';
import { callsOn } from '../rig/calls.ts';
import { importSession } from '../rig/long-session.ts';

const fixture = useEditor({}, ({ sandbox, folder }) => importSession(sandbox, folder, 'Epic', 2000));

it('memory: 2,000 turns, 10 MB of output and a stream leave the page small and the box usable', {
  timeout: 180_000,
}, async () => {
  const { window } = fixture;
  await window.run('Patchbay: Load OpenCode Sessions');
  await window.row('Epic').click();
  await window.view.getByText('Answer 2000.').waitFor();
  const before = await heapMegabytes(window.page);
  // Searching loads every turn.
  await window.run('Patchbay: Search Session');
  await window.quickBox.fill('Answer 1.');
  await window.waitForQuickInput('1 found');
  await window.page.keyboard.press('Escape');

  const stream = { text: 'Streaming **on**.\n\n', repeat: 2000, chunk: 40, delay: 5 };
  await window.sendInView(
    fixture.scripted('Loud', callsOn(1).shell('yes output | head -c 10000000'), stream),
  );
  await window.view.locator('.markdown', { hasText: 'Streaming' }).waitFor({ timeout: 90_000 });
  await window.page.keyboard.type('typed during the stream');
  await window.view.getByRole('status').getByText('Done').waitFor({ timeout: 90_000 });
  expect(await window.view.getByRole('textbox', { name: 'Message' }).inputValue()).toBe(
    'typed during the stream',
  );
  expect((await heapMegabytes(window.page)) - before).toBeLessThan(30);
});
