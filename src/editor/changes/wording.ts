import { callsOf } from '../../changes/tool-calls.ts';
import { language, t } from '../../common/l10n.ts';
import { shortPath } from '../../common/paths.ts';
import { moreFiles } from '../../common/text.ts';
import type { Session } from '../../model/session.ts';
import type { Store } from '../../model/store.ts';
import { type Button, commandButton } from '../ui/notifications.ts';

const NAMES_SHOWN = 3;

export const openButton = ({ id }: Session): Button =>
  commandButton(t`Open Session`, 'patchbay.goToSession', { sessionId: id });

export function namesOf({ folder }: Session, files: readonly { path: string }[]): string {
  const paths = [...new Set(files.map(({ path }) => path))];
  const names = paths.slice(0, NAMES_SHOWN).map((path) => shortPath(folder, path));
  const rest = paths.length > NAMES_SHOWN ? [moreFiles(paths.length - NAMES_SHOWN)] : [];
  return new Intl.ListFormat(language).format([...names, ...rest]);
}

/** Each reason once, after the files that it is about. */
export const caveatsIn = (session: Session, files: readonly { path: string; caveat?: string }[]): string =>
  [...Map.groupBy(files, ({ caveat }) => caveat)]
    .map(([caveat, alike]) => `${namesOf(session, alike)} — ${caveat}`)
    .join(' ');

export function shellRemark(store: Store, session: Session, turnId?: string): string {
  const commands = callsOf(store, session).filter(
    (placed) => placed.call.action === 'command' && placed.turnId === (turnId ?? placed.turnId),
  );
  if (commands.length === 1) return t`The effects of 1 shell command cannot be undone.`;
  return commands.length > 1 ? t`The effects of ${commands.length} shell commands cannot be undone.` : '';
}
