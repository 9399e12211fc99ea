import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CommanderError } from 'commander';
import { messageOf, UserError } from '../common/errors.ts';
import { MAX_PROMPT_MB } from '../model/message.ts';
import { EXIT } from './output.ts';

const usageError = (message: string) => new CommanderError(EXIT.usage, 'patchbay.usage', message);

/**
 * Uses the text that was given as words, or for `-` on standard input. If `use` fails, text from standard input
 * is kept in a file, since it may exist nowhere else.
 */
export async function withText<T>(words: readonly string[], use: (text: string) => Promise<T>): Promise<T> {
  const isPiped = words.length === 1 && words[0] === '-';
  const text = isPiped ? await readInput() : words.join(' ');
  if (!text.trim()) throw usageError('The text is empty.');
  try {
    return await use(text);
  } catch (error) {
    if (!isPiped) throw error;
    const file = join(await mkdtemp(join(tmpdir(), 'patchbay-unsent-')), 'text.txt');
    await writeFile(file, text);
    throw new UserError(`${messageOf(error)}\nYour text is kept in ${file}`);
  }
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    bytes += chunk.length;
    if (bytes > MAX_PROMPT_MB * 2 ** 20)
      throw new UserError(
        `The text is over the limit of ${MAX_PROMPT_MB} MB. Name a file that the agent can read instead.`,
      );
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
