/** From the narrowest to the widest. */
export const ACCESS_LEVELS = ['read', 'ask', 'edit', 'opencode'] as const;

export type Access = (typeof ACCESS_LEVELS)[number];

export const narrower = (a: Access, b: Access): Access =>
  ACCESS_LEVELS.indexOf(a) <= ACCESS_LEVELS.indexOf(b) ? a : b;
