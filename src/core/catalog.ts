export interface Model {
  /** `provider/model`, as OpenCode's configuration spells it. */
  readonly id: string;
  readonly name: string;
  readonly isFree: boolean;
  readonly variants: readonly string[];
  /** How many tokens its context holds. */
  readonly contextLimit?: number;
}

export interface Command {
  readonly name: string;
  readonly description?: string;
  /** How it can get around the session's access level. The user confirms such a command. */
  readonly caveat?: string;
}

/** What can be chosen for an agent in one folder. Copied field by field, so that no key gets in. */
export interface Catalog {
  readonly models: readonly Model[];
  /** Hidden and subagent-mode agents can be named, but are not listed for picking. */
  readonly agents: readonly {
    readonly name: string;
    readonly description?: string;
    readonly isListed: boolean;
  }[];
  readonly commands: readonly Command[];
}

/** Whatever is left out is OpenCode's own default. */
export interface Choice {
  readonly model?: string;
  readonly variant?: string;
  readonly agent?: string;
}
