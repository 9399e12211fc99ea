export interface Model {
  /** `provider/model`, as OpenCode's configuration spells it. */
  readonly id: string;
  readonly name: string;
  readonly isFree: boolean;
  readonly variants: readonly string[];
  /** What it takes besides text, such as `image` and `pdf`. */
  readonly inputs: readonly string[];
  /** How many tokens its context holds. */
  readonly contextLimit?: number;
}

export interface SlashCommand {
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
    /** Its own, which a switch to it brings along. */
    readonly model?: string;
    readonly variant?: string;
  }[];
  readonly commands: readonly SlashCommand[];
}

/** Whatever is left out is OpenCode's own default. */
export interface Choice {
  readonly model?: string;
  readonly variant?: string;
  readonly agent?: string;
}

/** What the next message will use: the session's own choice, overlaid with what was picked since. */
export function nextChoice(current: Choice = {}, picked: Choice, agents: Catalog['agents'] = []): Choice {
  const switchedTo = agents.find(({ name }) => name === picked.agent && name !== current.agent);
  const { model, variant } = [picked, switchedTo].find((each) => each?.model) ?? current;
  return { agent: picked.agent ?? current.agent, model, variant };
}
