import type { Turn } from '../../../core/turn.ts';
import type { Message, Page } from '../server.ts';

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
    if (group && message.kind === 'step') group.push(message);
    else groups.push([message]);
  }
  return groups.map((group) => {
    const [first] = group;
    const steps = group.filter((message) => message.kind === 'step');
    return {
      id: first.id,
      startedAt: first.at,
      prompt: first.kind === 'prompt' ? first.text : undefined,
      parts: steps.flatMap((step) => step.parts),
      ...steps.at(-1)?.ending,
    };
  });
}
