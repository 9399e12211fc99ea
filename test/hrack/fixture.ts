import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { HrackSource } from '../../src/sources/hrack/index.ts';
import { textIn } from '../../src/sources/hrack/parts.ts';
import { TIMINGS } from '../../src/sources/hrack/timings.ts';
import { createHost } from '../rig/host.ts';
import { startHrack } from '../rig/hrack/index.ts';
import { createSandbox } from '../rig/sandbox.ts';
import { script } from '../rig/script.ts';
import { outputOf, PROJECT, promptsOf } from './recordings.ts';

/** Lists come often. The deadlines stay as they are, so that only a test that shortens one can hit it. */
const BRISK = {
  ...TIMINGS,
  socket: { busy: 15, calm: 15 },
  cli: { busy: 300, calm: 300 },
  absent: 15,
  startUp: 0,
};

export function useSandbox() {
  const sandbox = createSandbox();
  // The user's own HRack must stay out of reach, also where no folder of the sandbox hides it.
  delete sandbox.env.WSL_DISTRO_NAME;
  if (process.platform === 'win32') sandbox.env.HRACK_BRIDGE_SOCKET = sandbox.root;
  onTestFinished(sandbox.remove);
  return { sandbox, folder: sandbox.folder('project', PROJECT) };
}

export async function useHrack(sandbox, options = {}) {
  const hrack = await startHrack(sandbox, { instant: true, outputOf, ...options });
  onTestFinished(hrack.stop);
  return hrack;
}

/** Plays a turn in the terminal, and answers its requests there. */
export async function playInTerminal(tab, steps, ...decisions) {
  const ended = tab.type(script(...steps));
  for (const decision of decisions) {
    await expect.poll(() => tab.status, { interval: 1 }).toBe('needs-you');
    tab.answer(decision);
  }
  await ended;
}

/** A conversation from a tab that has closed since. It has an edit of old.txt and a denial. */
export async function earlierConversation(hrack, folder) {
  const tab = hrack.openTab({ folder });
  const filePath = join(folder, 'old.txt');
  const edit = { tool: 'edit', args: { filePath, oldString: 'beta', newString: 'YESTERDAY' } };
  const remove = { tool: 'bash', args: { command: 'rm -r build', description: 'run it' } };
  await playInTerminal(
    tab,
    [{ tool: 'read', args: { filePath } }, edit, { text: 'Old answer one.' }],
    'allow',
  );
  await playInTerminal(tab, [remove], 'deny');
  await playInTerminal(tab, [{ text: 'Old answer three.' }]);
  tab.close();
  return tab.agent.conversation;
}

/** One editor window, not yet watching. */
export function useWindow(sandbox, { settings = {}, timings = {}, readTurns = undefined } = {}) {
  const host = createHost(sandbox);
  const { store } = host;
  const options = { path: () => settings.path, transport: () => settings.transport ?? 'auto', readTurns };
  const source = new HrackSource(host, options, { timings: { ...BRISK, ...timings } });
  onTestFinished(() => source.dispose());

  /** Each change of state, which is what the editor notifies on. */
  const states = [];
  store.onSession(({ before, after }) => after && after.state !== before?.state && states.push(after.state));
  const sessionOf = (tab) => store.session(`hrack:${tab.sessionId}`);
  const turnsOf = (tab) => store.transcript(`hrack:${tab.sessionId}`).turns;
  const seen = new Set();

  return {
    host,
    store,
    source,
    states,
    sessionOf,
    turnsOf,
    textsOf: (tab) => turnsOf(tab).map((turn) => textIn(turn.parts)),
    reaches: (tab, state) => expect.poll(() => sessionOf(tab)?.state).toBe(state),
    async nextRequest() {
      const isNew = ({ id }) => !seen.has(id);
      await expect.poll(() => store.requests.some(isNew)).toBe(true);
      const request = store.requests.find(isNew);
      seen.add(request.id);
      return request;
    },
    async follow(tab) {
      const before = new Set(tab.watches);
      await source.reconnect();
      await expect.poll(() => [...tab.watches].some((watch) => !before.has(watch))).toBe(true);
    },
  };
}

/** A running HRack with one tab, and a window that follows it. */
export async function useTab({
  transport = 'socket',
  timings = {},
  before = (_) => {},
  readTurns = undefined,
  ...options
} = {}) {
  const { sandbox, folder } = useSandbox();
  const hrack = await useHrack(sandbox, options);
  const tab = hrack.openTab({ folder });
  const prompts = (recording) => promptsOf(recording, folder);
  await before({ hrack, tab, prompts });
  const settings = { path: transport === 'cli' ? hrack.executable : undefined };
  const window = useWindow(sandbox, { settings, timings, readTurns });
  await window.follow(tab);
  return {
    ...window,
    sandbox,
    folder,
    hrack,
    tab,
    prompts,
    settings,
    send: (text) => window.source.send(window.sessionOf(tab), text),
    /** Lets the window act on a few more lists, to show that something does not happen. */
    async afterMoreLists() {
      const target = hrack.callsTo('sessions.list').length + 3;
      await expect.poll(() => hrack.callsTo('sessions.list').length).toBeGreaterThanOrEqual(target);
    },
  };
}
