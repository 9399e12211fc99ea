// The engine's process. Usage: engine.cjs <home> [language]
// It prints a line once it listens, and ends without one if another engine runs.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../common/errors.ts';
import { setLocale } from '../common/l10n.ts';
import type { UserSettings } from '../model/settings.ts';
import { homePaths } from '../platform/home.ts';
import { parseJson } from '../platform/json.ts';
import { supportOlderNode } from '../platform/older-node.ts';
import { releaseAt } from '../platform/release.ts';
import { fileLog } from './file-log.ts';
import { serve } from './serve.ts';

function savedLanguage(home: string): string {
  const file = homePaths(home).settings;
  const saved = parseJson(existsSync(file) ? readFileSync(file, 'utf8') : '') as
    | { user?: UserSettings }
    | undefined;
  return saved?.user?.language ?? 'en';
}

async function main([home = '', language = savedLanguage(home)]: string[]): Promise<void> {
  const root = join(__dirname, '..');
  const log = fileLog(home);
  const translations = join(root, 'l10n', `bundle.l10n.${language}.json`);
  setLocale(language, existsSync(translations) ? JSON.parse(readFileSync(translations, 'utf8')) : {});
  await supportOlderNode();
  const lingerMs = Number(process.env.PATCHBAY_LINGER_MS) || undefined;
  const engine = await serve({ home, release: releaseAt(root), env: process.env, log, lingerMs });
  if (!engine) return;

  // One task's fault must not end the others.
  process.on('uncaughtException', (error) => log.warn(`Unexpected error: ${error?.stack ?? error}`));
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void engine.close('ended'));
  // Whoever started the engine stops reading after this line.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => stream.destroy());
  console.log('listening');
  await engine.closed;
}

main(process.argv.slice(2)).then(
  () => process.exit(),
  (error) => process.stderr.write(messageOf(error), () => process.exit(1)),
);
