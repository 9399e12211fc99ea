import { revealHidden } from '../common/text.ts';

/** What a command leaves its caller with. */
export const EXIT = { success: 0, failure: 1, usage: 2 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** A terminal would act on the control codes in an agent's text. A pipe gets that text exactly. */
export function printResult(text: string): void {
  const shown = process.stdout.isTTY ? revealHidden(text) : text;
  if (shown) process.stdout.write(shown.endsWith('\n') ? shown : `${shown}\n`);
}

export const printJson = (value: unknown): void => printResult(JSON.stringify(value, null, 2));

export function printProgress(text: string): void {
  process.stderr.write(`${revealHidden(text)}\n`);
}

/** All but the last column are padded to one width. */
export function printTable(rows: readonly (readonly string[])[]): void {
  const widths = rows[0]
    ?.slice(0, -1)
    .map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths?.[column] ?? 0)).join('  '));
  printResult(revealHidden(lines.join('\n')));
}

export const indented = (text: string): string => text.trimEnd().replace(/^/gm, '    ');
