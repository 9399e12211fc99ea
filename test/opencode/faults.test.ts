import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isActive, isOutcome } from '../../src/model/session.ts';
import { kill } from '../rig/processes.ts';
import { startRelay } from '../rig/relay.ts';
import { COLOUR, createOpenCodeFixture, GENERATIONS } from './fixture.ts';

const FAULTS = Number(process.env.PATCHBAY_FAULTS ?? 5);
const SEED = Number(process.env.PATCHBAY_SEED ?? 1);
const KINDS = ['cut', 'reload', 'kill', 'silence', 'delay'];
/** About as many changes as a window sees in an undisturbed round. */
const CHANGES_PER_ROUND = 45;
const PATIENCE = { timeout: 90_000, interval: 20 };

/**
 * Each round runs three turns at once, and strikes after a random number of changes. Two windows
 * look on: one that owns the server, and one that reaches it through a relay.
 */
test.for(GENERATIONS)(
  `OpenCode %i.x comes through ${FAULTS} faults`,
  { timeout: 90_000 * FAULTS },
  async (generation) => {
    const fixture = await createOpenCodeFixture(generation);
    const address = {};
    const relay = await startRelay(() => address.serverUrl);
    onTestFinished(async () => {
      vi.useRealTimers();
      relay.stop();
      await fixture.end();
    });
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const folder = fixture.sandbox.folder('project');
    const settings = [{}, { serverUrl: relay.url }];
    const windows = settings.map((each) => fixture.window(each));
    const tally = { turns: 0, requests: 0, done: 0, interrupted: 0 };

    async function connectBoth() {
      await windows[0].source.prepare(folder);
      Object.assign(address, await fixture.address(windows[0]));
      settings[1].password = address.password;
    }

    const strikes = {
      cut: relay.cut,
      silence: () => relay.stall() && vi.advanceTimersByTime(31_000),
      async delay(sessions) {
        const resume = relay.stall();
        const isAtRest = ({ id }) => windows[0].store.stateOf(windows[0].row({ id })) !== 'working';
        await vi.waitUntil(() => sessions.slice(0, 2).every(isAtRest), PATIENCE);
        resume();
      },
      async reload(_, round) {
        const which = round % 2;
        await windows[which].source.dispose();
        windows[which] = fixture.window(settings[which]);
        windows[which].source.watch([folder]);
      },
      async kill() {
        const heard = windows[0].host.logged.length;
        kill(fixture.servers());
        await vi.waitUntil(() => windows[0].host.logged.slice(heard).join().includes('is gone'), PATIENCE);
        expect(windows[0].store.sessions.filter(({ state }) => isActive(state))).toEqual([]);
        await connectBoth();
      },
    };

    async function play(round, kind, moment) {
      const last = { text: `End of round ${round}.`, chunk: 4, delay: 5 };
      const gate = `gate-${round}`;
      const scripts = [
        [{ text: 'Streaming. ', repeat: 8, chunk: 8, delay: 10, ...fixture.call.question(COLOUR) }, last],
        [fixture.call.shell('echo one'), fixture.call.shell('echo two'), last],
        [fixture.call.shell(`until [ -e ${gate} ]; do sleep 0.1; done`), last],
      ];
      await Promise.all(windows.map(({ source }) => source.prepare(folder)));
      const sessions = await Promise.all(scripts.map((steps) => windows[0].start(folder, steps)));
      const everywhere = (look) =>
        windows.flatMap((window) => sessions.map((session) => look(window, session)));
      const haveEnded = () =>
        everywhere((window, session) => isOutcome(window.row(session)?.state ?? 'idle')).every(Boolean);

      let changes = 0;
      let answered = 0;
      for (const { id } of sessions) windows[0].store.transcript(id).onChange(() => changes++);
      /** A request is answered only once both windows show it, so one that is lost holds up its turn. */
      async function answer() {
        const request = windows[0].store.requests.find(({ id }) => windows[1].store.request(id));
        const reply =
          request?.kind === 'question' ? { kind: 'answer', answers: [['Red']] } : { kind: 'allow' };
        if (request && (await windows[answered % 2].source.reply(request, reply)) === 'accepted') answered++;
      }

      const isLate = () => sessions.slice(0, 2).every((session) => isOutcome(windows[0].row(session).state));
      await vi.waitUntil(async () => changes >= moment || isLate() || void (await answer()), {
        ...PATIENCE,
        interval: 2,
      });
      await strikes[kind](sessions, round);
      // The gated command never ends by itself, so after a kill it is an orphan unless something ends it.
      if (kind === 'kill' && generation === 1)
        await expect.poll(() => fixture.processes(new RegExp(gate))).toEqual([]);
      fixture.sandbox.write(`project/${gate}`, '');
      const agree = () =>
        sessions.every((session) => windows[0].row(session).state === windows[1].row(session).state);
      const resumed = () =>
        generation === 1 ||
        everywhere((window, session) => window.row(session).state !== 'interrupted').every(Boolean);
      await expect
        .poll(
          async () =>
            (await answer()) ??
            ((haveEnded() && agree() && resumed()) ||
              everywhere((window, session) => window.row(session)?.state)),
          PATIENCE,
        )
        .toBe(true);

      const states = sessions.map((session) => windows[0].row(session).state);
      if (kind !== 'kill')
        expect({ states, answered }).toEqual({ states: ['done', 'done', 'done'], answered: 4 });
      for (const state of states) expect(state).toMatch(/^(done|interrupted)$/);
      everywhere((window, session) => {
        const seen = window.changesOf(session);
        const endings = seen.filter(
          ({ state }, index) => state === 'done' && seen[index - 1]?.state !== 'idle',
        );
        expect(endings.length).toBeLessThanOrEqual(1);
        // A turn that 2.x resumes is answered by the model's stock reply.
        const final = kind === 'kill' && generation === 2 ? `(${last.text}|ok)$` : `${last.text}$`;
        for (const { text } of endings) expect(text).toMatch(new RegExp(final));
      });
      await expect.poll(() => windows.flatMap(({ store }) => store.requests)).toEqual([]);

      tally.turns += sessions.length;
      tally.requests += answered;
      for (const state of states) tally[state]++;
    }

    await connectBoth();
    windows[1].source.watch([folder]);
    const moments = await fc.sample(fc.noBias(fc.nat(CHANGES_PER_ROUND)), { seed: SEED, numRuns: FAULTS });
    for (const [round, moment] of moments.entries()) {
      const kind = KINDS[round % KINDS.length];
      await play(round, kind, moment).catch((cause) => {
        throw new Error(`Seed ${SEED}, round ${round}: ${kind} after ${moment} changes`, { cause });
      });
    }

    await fixture.closeWindows();
    await fixture.managedServer.stop();
    const left = generation === 1 ? [] : [{ command: expect.stringContaining('serve --service') }];
    await expect.poll(() => fixture.processes()).toMatchObject(left);
    if (process.env.PATCHBAY_FAULTS) console.log(`OpenCode ${generation}.x:`, tally);
  },
);
