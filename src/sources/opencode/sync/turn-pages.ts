import type { Part, Turn } from '../../../model/turn.ts';
import { STOPPED } from '../endings.ts';
import { COMPACT, type Ending, type Message, type Paged, type Step } from '../server.ts';
import { totalUsage } from '../usage.ts';

export const MESSAGES_PER_PAGE = 40;

type Group = [Message, ...Message[]];

interface TurnPage extends Paged<Turn> {
  /** What the turns were made of. */
  readonly messages: readonly Message[];
}

/** Whole turns, oldest first. Messages from before the first prompt wait for the next page. */
export async function turnsOf({ items, older }: Paged<Message>): Promise<TurnPage> {
  if (!older) return fold(items);

  // Only what comes before a prompt tells whether it is a repetition.
  const start = items.findIndex(
    ({ kind }, index) => kind === 'prompt' && index > 0 && !isSummary(items[index - 1]),
  );
  const olderWith = async (rest: readonly Message[]): Promise<TurnPage> => {
    const before = await older();
    return turnsOf({ items: [...before.items, ...rest], older: before.older });
  };
  if (start < 0) return olderWith(items);
  return { ...fold(items.slice(start)), older: () => olderWith(items.slice(0, start)) };
}

/** The newest turn with work whose end the model has yet to answer. Such a turn is not over, whatever it says. */
export function unsettledTurn(messages: readonly Message[]): string | undefined {
  const open = new Map<string, string>();
  const reported = new Set<string>();
  for (const group of groupsOf(messages)) {
    const turnId = group[0].id;
    for (const message of group) {
      if (message.kind === 'aside') {
        if (message.effect === 'resume') open.set(message.id, turnId);
        reported.add(message.settles ?? message.id);
        continue;
      }
      for (const id of reported) open.delete(id);
      reported.clear();
      if (message.kind !== 'step') continue;
      for (const id of message.starts ?? []) open.set(id, turnId);
      if (message.ending?.outcome === 'stopped') open.clear();
    }
    if (wasStopped(group)) open.clear();
  }
  return [...open.values()].at(-1);
}

const isSummary = (message?: Message): boolean => message?.kind === 'step' && Boolean(message.isSummary);

const wasStopped = (group: Group): boolean =>
  group.some((each) => each.kind === 'aside' && each.effect === 'stop');

function groupsOf(messages: readonly Message[]): Group[] {
  const groups: Group[] = [];
  for (const message of messages) {
    const group = groups.at(-1);
    if (group && (message.kind !== 'prompt' || isRepetition(message.text, group))) group.push(message);
    else groups.push([message]);
  }
  return groups;
}

/** After an overflow and its summary, 1.x stores the prompt again, with a line for each image in place of it. */
function isRepetition(text: string, group: Group): boolean {
  const [[first], cause] = [group, group.at(-2)];
  const isAfterOverflow = cause?.kind === 'aside' && cause.effect === 'repeat' && isSummary(group.at(-1));
  return isAfterOverflow && first.kind === 'prompt' && text.startsWith(first.text);
}

const fold = (messages: readonly Message[]): TurnPage => ({
  messages,
  items: groupsOf(messages).map(turnOf),
});

function turnOf(group: Group): Turn {
  const [first] = group;
  const prompt = first.kind === 'prompt' ? first : undefined;
  const steps = group.filter((message) => message.kind === 'step');
  const askedFor = prompt?.text === COMPACT ? steps.find(isSummary) : undefined;
  function partsOf(message: Message): readonly Part[] {
    if (message.kind === 'prompt') return [];
    const isHidden = isSummary(message) && message !== askedFor;
    return isHidden ? message.parts.filter(({ kind }) => kind === 'notice') : message.parts;
  }
  return {
    id: first.id,
    startedAt: first.at,
    prompt: prompt?.text,
    attachments: prompt?.attachments,
    usage: totalUsage(steps),
    parts: group.flatMap(partsOf),
    ...(wasStopped(group) ? STOPPED : endingOf(steps, askedFor)),
  };
}

function endingOf(steps: readonly Step[], askedFor?: Step): Ending | undefined {
  const last = steps.at(-1);
  // A compaction that failed is still followed by word that the run succeeded.
  if (askedFor?.ending && steps.every((step) => step === askedFor || !step.usage)) return askedFor.ending;
  // After a summary that nobody asked for, the model has yet to answer.
  return last?.isSummary && last.ending?.outcome === 'done' ? undefined : last?.ending;
}
