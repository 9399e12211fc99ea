/** The client names a task, so that asking again after a lost answer cannot start a second one. */
export const newTaskId = (): string => `task:${crypto.randomUUID().replaceAll('-', '').slice(0, 12)}`;
