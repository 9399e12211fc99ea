import { mkdirSync } from 'node:fs';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { setUpEditor } from '../rig/editor/fixture.ts';

export const BUGGY = 'export const add = (a, b) => a - b;\n';

/** One editor for the tests of a file or block, open on a small project. A failure leaves a screenshot. */
export function useEditor(options = {}, prepare = (_desk) => {}) {
  const fixture = {};
  beforeAll(async () => {
    Object.assign(fixture, await setUpEditor(options));
    fixture.folder = fixture.sandbox.folder('my project 项目', { 'add.js': BUGGY });
    await prepare(fixture);
    fixture.window = await fixture.openWindow(fixture.folder);
    await fixture.window.showSessions();
  });
  /** Without changes, the settings stay as they are. */
  fixture.reloadWith = async (changes) => {
    if (changes) fixture.configure(changes);
    await fixture.window.reload();
    await fixture.window.showSessions();
  };
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') {
      mkdirSync('.cache/failures', { recursive: true });
      await fixture.window.page.screenshot({ path: `.cache/failures/${task.name.replace(/\W+/g, '-')}.png` });
    }
    await fixture.window.tidy();
  });
  afterAll(() => fixture.clear?.());
  return fixture;
}

export const question = (text, labels, multiple = false) => ({
  header: text.slice(0, 12),
  question: text,
  multiple,
  options: labels.map((label) => ({ label, description: `Go with ${label}` })),
});
