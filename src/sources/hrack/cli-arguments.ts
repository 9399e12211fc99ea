import { t } from '../../common/l10n.ts';
import type { Fields } from './client.ts';
import { BridgeError } from './errors.ts';

const POSITIONAL = ['sessionId', 'requestId', 'text', 'name', 'agent'];
const WINDOWS_COMMAND_LINE = 32_767;

/** The command line for a bridge call. The CLI's verbs and flags mirror the methods and their parameters. */
export function argumentsFor(executable: string, method: string, params: Fields): string[] {
  const positional = method.startsWith('session.') ? POSITIONAL : [];
  const flags = Object.entries(params).flatMap(([name, value]) => {
    if (!value || positional.includes(name)) return [];
    const flag = name === 'installationId' ? '--installation' : `--${name}`;
    return value === true ? [flag] : [flag, value];
  });
  const words = [
    ...(method === 'sessions.list' ? ['sessions'] : method.split('.')),
    ...positional.map((name) => params[name]).filter((value) => typeof value === 'string'),
    ...flags,
  ];
  refuseUnsafe(executable, words);
  // Without `--`, Electron on Windows exits silently at any argument that follows one like `opencode:…`.
  return ['--', ...words];
}

function refuseUnsafe(executable: string, words: readonly string[]): void {
  const refuse = (reason: string) => {
    throw new BridgeError('invalid', t`The hrack command cannot take this text: ${reason}`);
  };
  if (words.includes('--hrack-cli')) refuse(t`it reads "--hrack-cli" as the start of another command.`);
  if (words.some((word) => word.includes('\0'))) refuse(t`it holds a NUL character.`);
  if (/\.exe$/i.test(executable) && quotedLength([executable, ...words]) >= WINDOWS_COMMAND_LINE)
    refuse(t`Windows limits a command line to 32,767 characters. Shorten it or refer to a file.`);
}

/** At worst each word gains two quotes and a space, and each quote and backslash is escaped. */
const quotedLength = (words: readonly string[]): number =>
  words.reduce((length, word) => length + word.replace(/["\\]/g, '\\$&').length + 3, '-- '.length);
