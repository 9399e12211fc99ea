export interface ScriptedCall {
  tool: string;
  args?: Record<string, unknown>;
}

/** One reply of the scripted model. */
export interface Step extends Partial<ScriptedCall> {
  text?: string;
  reasoning?: string;
  /** Several calls at once, in place of `tool` and `args`. */
  tools?: ScriptedCall[];
  repeat?: number;
  /** Characters per streamed chunk, and milliseconds between chunks. */
  chunk?: number;
  delay?: number;
  /** Fails with this HTTP status and these headers, `text` being the message. */
  status?: number;
  headers?: Record<string, string>;
  /** Streams the text, then waits until the test releases this name. */
  holdUntil?: string;
  /** The finish reason, where it is not the natural one. */
  finish?: string;
  /** Streams the text and never finishes. */
  hang?: boolean;
}

/** Put this in a prompt, and step n answers the n-th model request of that turn. */
export const script = (...steps: Step[]): string =>
  `@@b64:${Buffer.from(JSON.stringify(steps)).toString('base64url')}@@`;

/** Also reads the plain JSON form that the HRack recordings use. */
export function scriptIn(prompt: string): Step[] | undefined {
  const encoded = /@@b64:([\w-]+)@@/.exec(prompt)?.[1];
  const json = encoded ? Buffer.from(encoded, 'base64url').toString() : /@@(\[.*\])@@/s.exec(prompt)?.[1];
  return json === undefined ? undefined : JSON.parse(json);
}

export const callsOf = ({ tools, tool, args }: Step): ScriptedCall[] =>
  tools ?? (tool ? [{ tool, args }] : []);

export const textOf = (step: Step): string => (step.text ?? '').repeat(step.repeat ?? 1);
