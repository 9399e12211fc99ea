import { realpath, stat } from 'node:fs/promises';
import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';

/** The one spelling that OpenCode files a folder's sessions under. */
export async function realFolder(folder: string): Promise<string> {
  const real = await realpath(folder).catch(() => undefined);
  // OpenCode would create the session and only fail its prompt, without saying why.
  if (!real || !(await stat(real)).isDirectory())
    throw new UserError(t`The folder ${folder} does not exist.`, 'open-folder');
  return real;
}
