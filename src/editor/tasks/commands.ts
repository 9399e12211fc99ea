import type { Command } from '../patchbay.ts';

const delegation = () => import('../delegate/delegate.ts');
const actions = () => import('./actions.ts');

/** Their code loads on first use. */
export const TASK_COMMANDS: Record<string, Command> = {
  delegate: async (patchbay, args) => (await delegation()).delegate(patchbay, args),
  delegateFiles: async (patchbay, clicked, all) => (await delegation()).delegateFiles(patchbay, clicked, all),
  runNext: async (patchbay, { sessionId }) => (await actions()).runNext(patchbay, sessionId),
  runAfter: async (patchbay, { sessionId }) => (await actions()).runAfter(patchbay, sessionId),
  retry: async (patchbay, { sessionId }) => (await actions()).retry(patchbay, sessionId),
  setWebhook: async (patchbay) => (await actions()).setWebhook(patchbay),
  newProfile: async (patchbay) => (await import('./new-profile.ts')).newProfile(patchbay),
};
