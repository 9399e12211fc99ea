import type { Turn } from '../../../core/turn.ts';
import { COMPACT, type Message, type Page } from '../server.ts';
import { totalUsage } from '../usage.ts';

export const MESSAGES_PER_PAGE = 40;

/** Whole turns, oldest first. Messages from before the first prompt wait for the next page. */
export async function turnsOf(page: Page<Message>): Promise<Page<Turn>> {
  const { items, older } = page;
  if (!older) return { items: fold(items) };

  const start = items.findIndex((message) => message.kind === 'prompt');
  async function olderWith(
    rest: readonly Message[],
    read: () => Promise<Page<Message>>,
  ): Promise<Page<Turn>> {
    const before = await read();
    return turnsOf({ items: [...before.items, ...rest], older: before.older });
  }
  if (start < 0) return olderWith(items, older);
  return { items: fold(items.slice(start)), older: () => olderWith(items.slice(0, start), older) };
}

function fold(messages: readonly Message[]): Turn[] {
  const groups: [Message, ...Message[]][] = [];
  for (const message of messages) {
    const group = groups.at(-1);
    if (group && message.kind !== 'prompt') group.push(message);
    else groups.push([message]);
  }
  return groups.map((group) => {
    const [first] = group;
    const prompt = first.kind === 'prompt' ? first : undefined;
    const all = group.filter((message) => message.kind === 'step');
    // A compaction that failed is still followed by word that the run succeeded.
    const summaries = prompt?.text === COMPACT ? all.filter(({ isSummary }) => isSummary) : [];
    const steps = summaries.some(({ ending }) => ending)
      ? summaries
      : all.filter((step) => !step.isSummary || summaries.includes(step));
    return {
      id: first.id,
      startedAt: first.at,
      prompt: prompt?.text,
      attachments: prompt?.attachments,
      usage: totalUsage(steps),
      parts: group.flatMap((message) =>
        message.kind === 'aside' || (message.kind === 'step' && steps.includes(message)) ? message.parts : [],
      ),
      ...steps.at(-1)?.ending,
    };
  });
}
