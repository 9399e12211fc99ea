export const session = (id, overrides = {}) => ({
  id,
  source: 'opencode',
  folder: '/p',
  title: id,
  state: 'idle',
  updatedAt: 0,
  can: [],
  ...overrides,
});

export const permission = (id, sessionId, overrides = {}) => ({
  kind: 'permission',
  id,
  sessionId,
  subjects: [{ verb: 'run', target: 'ls', isCommand: true }],
  takesReason: true,
  ...overrides,
});
