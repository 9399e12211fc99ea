import { Mocha } from 'mocha';

/** Called by the editor inside its extension host. */
export async function run() {
  const mocha = new Mocha({ timeout: 60_000, color: false, failZero: true });
  mocha.suite.emit('pre-require', globalThis, '', mocha);
  await import('./manifest.test.ts');
  await import('./selection.test.ts');
  await import('./tasks.test.ts');
  await import('./tree.test.ts');
  const failures = await new Promise((resolve) => mocha.run(resolve));
  if (failures) throw new Error(`${failures} in-editor tests failed.`);
}
