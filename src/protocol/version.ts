/** Raised when a client of the last release could no longer use the engine. `hello` and `shutdown` never change. */
export const PROTOCOL_VERSION = 1;
