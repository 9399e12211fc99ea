import { mkdirSync } from 'node:fs';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { setUpDesk } from '../rig/editor/fixture.ts';

export const BUGGY = 'export const add = (a, b) => a - b;\n';

/** One editor for the tests of a file or block, open on a small project. A failure leaves a screenshot. */
export function useDesk(options = {}, prepare = (_desk) => {}) {
  const desk = {};
  beforeAll(async () => {
    Object.assign(desk, await setUpDesk(options));
    desk.folder = desk.sandbox.folder('my project 项目', { 'add.js': BUGGY });
    await prepare(desk);
    desk.window = await desk.openWindow(desk.folder);
    await desk.window.showSessions();
  });
  /** Without changes, the settings stay as they are. */
  desk.reloadWith = async (changes) => {
    if (changes) desk.configure(changes);
    await desk.window.reload();
    await desk.window.showSessions();
  };
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') {
      mkdirSync('.cache/failures', { recursive: true });
      await desk.window.page.screenshot({ path: `.cache/failures/${task.name.replace(/\W+/g, '-')}.png` });
    }
    await desk.window.tidy();
  });
  afterAll(() => desk.clear?.());
  return desk;
}

export const question = (text, labels, multiple = false) => ({
  header: text.slice(0, 12),
  question: text,
  multiple,
  options: labels.map((label) => ({ label, description: `Go with ${label}` })),
});
