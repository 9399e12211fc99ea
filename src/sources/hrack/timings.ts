/** Every interval and deadline, in milliseconds. */
export const TIMINGS = {
  /** Between two lists of tabs. It is `busy` while a request or a message waits for news. */
  socket: { busy: 250, calm: 900 },
  /** Each of these boots Electron. */
  cli: { busy: 3000, calm: 10_000 },
  /** Between two looks for a HRack that is not running. */
  absent: 1000,
  /** The same, where a look takes a process. */
  absentCli: 30_000,
  /** How long an event may trail the status that it explains. */
  eventLag: 8000,
  /** The same for a turn that stopped at a request, whose event may never come. */
  denialLag: 1000,
  /** How long HRack may take to say what a waiting turn holds. It never answers once the request is gone. */
  turnSoFar: 5000,
  /** After this long with no news, a working tab says that its model may hang. */
  silence: 5 * 60_000,
  /** How long a sent message may take to start a turn. */
  delivery: 20_000,
  /** A new tab drops what is sent before its terminal interface is up. */
  startUp: 2500,
};

export type Timings = typeof TIMINGS;
