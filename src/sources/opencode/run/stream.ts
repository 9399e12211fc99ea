import * as z from 'zod/mini';
import { t } from '../../../common/l10n.ts';
import { excerpt } from '../../../common/text.ts';
import type { Part, ToolCall } from '../../../model/turn.ts';
import { parseJson } from '../../../platform/json.ts';
import type { Line } from '../../../platform/lines.ts';
import { existedBy, resultInfoOf } from '../../edits.ts';
import { advanceCall, beginCall } from '../../tool-call.ts';
import { endingOfFinish } from '../endings.ts';
import { COMPACTING, named } from '../notice-texts.ts';
import type { Ending } from '../server.ts';

const text = z.catch(z.optional(z.string()), undefined);
const Details = z.object({
  exit: z.catch(z.optional(z.number()), undefined),
  diff: text,
  status: text,
  exists: z.catch(z.optional(z.boolean()), undefined),
  files: z.catch(z.optional(z.array(z.object({ patch: text }))), undefined),
});
const ToolPart = z.object({
  tool: z.string(),
  state: z.object({
    status: z.string(),
    input: z.optional(z.unknown()),
    output: text,
    error: text,
    time: z.catch(z.optional(z.object({ end: z.number() })), undefined),
    /** 2.x keeps the tool's own one level further down. */
    metadata: z.optional(z.extend(Details, { metadata: z.optional(Details) })),
  }),
});
const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start') }),
  z.object({
    type: z.enum(['text', 'reasoning']),
    part: z.object({
      text: z.string(),
      metadata: z.catch(z.optional(z.object({ compaction_continue: z.boolean() })), undefined),
    }),
  }),
  z.object({ type: z.literal('tool_use'), part: ToolPart }),
  z.object({ type: z.literal('step_finish'), part: z.object({ reason: text }) }),
  z.object({
    type: z.literal('error'),
    error: z.catch(
      z.object({ name: text, message: text, data: z.optional(z.object({ message: text })) }),
      {},
    ),
  }),
]);
const KNOWN = /^\{"type":"(?:step_start|text|reasoning|tool_use|step_finish|error)"/;

const AUTO_REJECTED = /^(?:Error: )?(?:The user (?:rejected|dismissed)|This non-interactive run cannot)/;
const CUT: Ending = { outcome: 'incomplete', reason: t`OpenCode’s output ended before the run did.` };

export const refusal = (calls: readonly string[]): Ending => ({
  outcome: 'incomplete',
  reason: t`A one-shot run cannot ask you, so OpenCode refused: ${calls.join(', ')}.`,
});

/** Folds the lines of `opencode run --format json`, which has no line that says that it is over. */
export class RunStream {
  readonly parts: Part[] = [];
  readonly #rejected: string[] = [];
  readonly #errors = new Set<string>();
  readonly #inBackground: string[] = [];
  /** The error of a context overflow that no compaction has mended yet. */
  #overflow?: string;
  #hasMendedOverflow = false;
  #lastStep?: Ending;
  #stepHasCalls = false;
  #hasGap = false;

  /** After any other step OpenCode may go on, however long the model takes. */
  get looksOver(): boolean {
    return this.#lastStep?.outcome === 'done';
  }

  /** 1.x exits with 1 after any error, even one that it got over. */
  excuses(exitCode: number | undefined): boolean {
    return exitCode === 0 || (exitCode === 1 && this.#hasMendedOverflow && this.looksOver);
  }

  /** As far as the lines tell. How the process ended can only make it worse. */
  get ending(): Ending {
    if (this.#errors.size > 0) return { outcome: 'failed', reason: [...this.#errors].join('\n') };
    if (this.#overflow) return { outcome: 'failed', reason: this.#overflow };
    if (this.#rejected.length > 0) return refusal(this.#rejected);
    if (this.#hasGap) return { ...CUT, reason: t`A part of OpenCode’s output could not be read.` };
    if (this.looksOver && this.#inBackground.length > 0)
      return {
        ...CUT,
        reason: t`A one-shot run does not wait for background work, so this may have been cut off: ${named(this.#inBackground)}.`,
      };
    return this.#lastStep ?? CUT;
  }

  /** Returns the part that the line adds or replaces, if any. */
  read({ text, cut }: Line): Part | undefined {
    const event = Event.safeParse(parseJson(text)).data;
    if (!event) {
      // Plugins print what they like, and later versions may have other kinds of line.
      if (cut === 'unfinished') this.#lastStep = undefined;
      else this.#hasGap ||= KNOWN.test(text);
      return undefined;
    }
    const part = this.#apply(event, `${this.parts.length}`);
    if (part) this.parts[Number(part.id)] = part;
    return part;
  }

  #apply(event: z.infer<typeof Event>, id: string): Part | undefined {
    switch (event.type) {
      case 'step_start':
        this.#lastStep = undefined;
        this.#stepHasCalls = false;
        return undefined;
      case 'step_finish': {
        const { reason = 'unknown' } = event.part;
        // Some providers say "stop" after a tool call, and OpenCode goes on regardless.
        this.#lastStep = reason === 'stop' && this.#stepHasCalls ? undefined : endingOfFinish(reason);
        return undefined;
      }
      case 'error': {
        const { name, message, data } = event.error;
        const reason = data?.message ?? message ?? name ?? t`OpenCode reported an error.`;
        if (name === 'ContextOverflowError') this.#overflow = reason;
        else this.#errors.add(reason);
        return undefined;
      }
      case 'tool_use': {
        const call = callOf(event.part, id);
        this.#stepHasCalls = true;
        if (call.status === 'failed' && AUTO_REJECTED.test(call.output))
          this.#rejected.push(call.subject ? `${call.name} (${excerpt(call.subject, 200)})` : call.name);
        if (event.part.state.metadata?.metadata?.status === 'running') this.#inBackground.push(call.subject);
        return call;
      }
      default:
        if (event.part.metadata?.compaction_continue) return this.#replaceSummary(id);
        return { kind: event.type, id, text: event.part.text };
    }
  }

  /** 1.x prints a summary like any answer. Only the line after it tells what it was. */
  #replaceSummary(nextId: string): Part {
    this.#hasMendedOverflow ||= this.#overflow !== undefined;
    this.#overflow = undefined;
    this.#lastStep = undefined;
    const last = this.parts.at(-1);
    return { kind: 'notice', id: last?.kind === 'text' ? last.id : nextId, text: COMPACTING };
  }
}

function callOf({ tool, state }: z.infer<typeof ToolPart>, id: string): ToolCall {
  const details = state.metadata?.metadata ?? state.metadata;
  return advanceCall(beginCall(id, tool, state.input ?? {}), {
    status: state.status === 'completed' ? 'done' : 'failed',
    output: state.error ?? state.output ?? '',
    exitCode: details?.exit,
    resultInfo: state.time && resultInfoOf(state.time.end, details?.exists ?? existedBy(state.output ?? '')),
    patch: details?.diff ?? details?.files?.map(({ patch }) => patch).join(''),
  });
}
