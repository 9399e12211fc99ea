import { setTimeout as sleep } from 'node:timers/promises';
import { describe, it } from 'vitest';
import { useEditor } from '../browser/fixture.ts';
import { callsOn } from '../rig/calls.ts';

/** Node's own client gives up after five minutes. Here the passing of time is the check. */
const BEYOND_TIMEOUT_MS = 310_000;

describe.concurrent.each([1, 2])('on OpenCode %i', (generation) => {
  const fixture = useEditor({ generation });

  it('client timeout: a reply and a request last beyond five minutes', { timeout: 450_000 }, async () => {
    const { window, model } = fixture;
    await window.delegate('add.js', fixture.scripted('Asks', callsOn(generation).shell('echo late')));
    await window.row('Asks, Needs you').waitFor();
    await window.run('Patchbay: New OpenCode Session');
    await window.sendInView(fixture.scripted('Thinks', { text: 'Slowly', holdUntil: 'later' }));
    await window.view.getByText('Slowly').waitFor();
    await sleep(BEYOND_TIMEOUT_MS);
    await window.endRow('wants to run: echo late', 'Allow');
    await window.row('Asks, Done').waitFor();
    model.release('later');
    await window.view.getByRole('status').getByText('Done').waitFor();
  });
});
