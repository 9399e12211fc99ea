import { execa } from 'execa';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { useEditor } from '../browser/fixture.ts';
import { freePort } from '../rig/ports.ts';
import { startRelay } from '../rig/relay.ts';
import { OPENCODE } from '../rig/sandbox.ts';

describe.each([1, 2])('a bad connection to OpenCode %i', (generation) => {
  let relay;
  const fixture = useEditor({}, async ({ sandbox, configure }) => {
    const port = await freePort();
    const env = { ...sandbox.env, OPENCODE_SERVER_PASSWORD: 'sesame' };
    execa(OPENCODE[generation], ['serve', `--port=${port}`], {
      cwd: sandbox.root,
      env,
      extendEnv: false,
      reject: false,
    });
    relay = await startRelay(() => `http://127.0.0.1:${port}`);
    const probe = () => fetch(`${relay.url}/api/info`, { signal: AbortSignal.timeout(2000) });
    await vi.waitFor(probe, 30_000);
    configure({ 'patchbay.opencode.serverUrl': relay.url });
  });
  afterAll(() => relay.stop());
  const status = (state) => fixture.window.view.getByRole('status').getByText(state, { exact: true });

  async function beginHeld(name) {
    await fixture.window.run('Patchbay: New OpenCode Session');
    await fixture.window.sendInView(fixture.scripted(name, { text: 'So far', holdUntil: name }));
    await fixture.window.view.getByText('So far').waitFor();
    // Patchbay reads a turn once soon after it began, which would find an ending without any event.
    const sincePrompt = () =>
      relay.calls.slice(relay.calls.findLastIndex((call) => call.includes('/prompt')));
    await expect.poll(() => sincePrompt().join()).toMatch(/(status|active).*\/message/);
  }

  it('missed event: a turn that ends while the stream is cut is done', async () => {
    await fixture.window.clickToast(/password/i, 'Enter Password');
    await fixture.window.enter('Server Password', 'sesame');
    await beginHeld('Cut');
    const mend = relay.refuse();
    fixture.model.release('Cut');
    await status('Interrupted').waitFor();
    mend();
    await status('Done').waitFor();
  });

  it('half-open stream: silence is noticed', async () => {
    await beginHeld('Silent');
    relay.stall();
    fixture.model.release('Silent');
    await status('Done').waitFor({ timeout: 60_000 });
  });

  it('ambiguous status: a turn whose events are late is not done as the one before it', async () => {
    await beginHeld('Before');
    fixture.model.release('Before');
    await status('Done').waitFor();
    const resume = relay.stall();
    await fixture.window.sendInView(fixture.scripted('Late', { text: 'At last', holdUntil: 'Late' }));
    await expect.poll(() => fixture.model.requests.at(-1).prompt).toBe('Late');
    await status('Working').waitFor();
    resume();
    await fixture.window.view.getByText('At last').waitFor();
    expect(await status('Working').count()).toBe(1);
    fixture.model.release('Late');
    await status('Done').waitFor();
  });
});
