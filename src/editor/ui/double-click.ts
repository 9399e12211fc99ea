import { Once } from '../../compose/once.ts';
import type { Command } from '../commands.ts';

/** For this long no other button may take the place of one that was pressed, where a second click would hit it unread. */
export const DOUBLE_CLICK_MS = 500;

/** Shared by all commands, since a row, a notification, a page and the palette can each ask for the same thing. */
export const once = new Once(DOUBLE_CLICK_MS);

/** For a command on the request or the folder that a button names. */
export const onceOnTarget =
  (name: string, command: Command): Command =>
  (target) =>
    once.run([name, target.requestId, target.folder], () => command(target));
