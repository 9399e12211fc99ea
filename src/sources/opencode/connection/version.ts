import { type Remedy, UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import type { Generation } from '../server.ts';

/** 1.x prints `1.19.5` and 2.x `opencode v2.2.5`. Any minor version is welcome. */
export function generationOf(version: string, who: string, remedy: Remedy): Generation {
  const major = Number(/^(?:opencode )?v?(\d+)\.\d+\.\d+/m.exec(version)?.[1]);
  if (major === 1 || major === 2) return major;
  const said = version.trim().slice(0, 80);
  throw new UserError(
    t`${who} reports the version “${said}”. Patchbay works with OpenCode 1.x and 2.x.`,
    remedy,
  );
}
