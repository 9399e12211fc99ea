import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const FOLDER = join(import.meta.dirname, 'recordings');
const RECORDED_FOLDER = '/home/user/project';

export const SOCKET_RECORDINGS = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.ndjson') && file !== 'cli-runs.ndjson')
  .map((file) => file.replace('.ndjson', ''));

const read = (file, folder) =>
  readFileSync(join(FOLDER, file), 'utf8')
    .replaceAll(RECORDED_FOLDER, folder)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** A recording's lines, as if it had been made in `folder`. */
export const linesOf = (name, folder = RECORDED_FOLDER) => read(`${name}.ndjson`, folder);

export function excerptOf(name, folder) {
  const lines = read('surprises.jsonl', folder);
  const rest = lines.slice(lines.findIndex((line) => line.case === name) + 1);
  const end = rest.findIndex((line) => line.case);
  return end < 0 ? rest : rest.slice(0, end);
}

export const promptsOf = (name, folder) =>
  linesOf(name, folder).flatMap(({ message }) =>
    message.method === 'session.send' ? message.params.text : [],
  );

export const eventsOf = (name, folder) => linesOf(name, folder).flatMap(({ message }) => message.event ?? []);

/** The project that the recordings were made in. */
export const PROJECT = {
  'add.js': 'export const add = (a, b) => a - b\n',
  'old.txt': 'alpha\nbeta\ngamma\n',
  'big.txt': `${'x'.repeat(999)}\n`.repeat(45),
};

/** What the recorded shell commands printed, which the stand-in cannot know. */
export function outputOf(command) {
  if (command.startsWith('printf')) return `${'x'.repeat(99)}\n`.repeat(400);
  return { 'wc -l add.js': '1 add.js\n', 'cat /home/user/notes.txt': 'outside\n' }[command];
}
