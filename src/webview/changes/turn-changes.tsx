import { useState } from 'preact/hooks';
import { t } from '../../common/l10n.ts';
import { shortPath } from '../../common/paths.ts';
import { fileCount, moreFiles, revealHidden } from '../../common/text.ts';
import { type ChangedFile, isApplied, lineTotal, notUndone, remarkOn } from '../../model/changes.ts';
import { isActive } from '../../model/session.ts';
import { post } from '../connection.ts';
import { overview } from '../state.ts';

const FILES_AT_FIRST = 8;

/** The files that one turn changed, below that turn. */
export function TurnChanges({ turnId }: { turnId: string }) {
  const [showsAll, setShowsAll] = useState(false);
  const { session, changes } = overview.value ?? {};
  const files = changes?.turns[turnId];
  if (!session || !files?.length) return null;

  const left = notUndone(files);
  const canAct = !isActive(session.state);
  const act = (name: 'reviewChanges' | 'undoChanges' | 'redoChanges', path?: string) => () =>
    post({ type: 'command', name, turnId, path });
  return (
    <section class="changes" aria-label={t`Changed files`}>
      <header>
        <strong>
          {left.length > 0 ? t`${fileCount(left.length)} changed` : t`${fileCount(files.length)} undone`}
        </strong>
        <Counts files={left} />
        <span class="actions">
          <button type="button" class="secondary" onClick={act('reviewChanges')}>
            {t`Review`}
          </button>
          {canAct && files.some(isApplied) && (
            <button type="button" class="secondary" onClick={act('undoChanges')}>
              {t`Undo`}
            </button>
          )}
          {canAct && changes?.redoTurnId === turnId && (
            <button type="button" class="secondary" onClick={act('redoChanges')}>
              {t`Redo`}
            </button>
          )}
        </span>
      </header>
      <ul>
        {files.slice(0, showsAll ? undefined : FILES_AT_FIRST).map((file) => {
          const name = revealHidden(shortPath(session.folder, file.path));
          return (
            <li key={file.path} class={file.state}>
              <button type="button" class="link name" onClick={act('reviewChanges', file.path)}>
                {name}
              </button>
              {isApplied(file) && <Counts files={[file]} />}
              <span class="muted">{remarkOn(file)}</span>
              {canAct && isApplied(file) && files.length > 1 && (
                <button
                  type="button"
                  class="link undo"
                  aria-label={t`Undo ${name}`}
                  onClick={act('undoChanges', file.path)}
                >
                  {t`Undo`}
                </button>
              )}
              {file.caveat && <p class="muted">{revealHidden(file.caveat)}</p>}
            </li>
          );
        })}
        {!showsAll && files.length > FILES_AT_FIRST && (
          <li>
            <button type="button" class="link" onClick={() => setShowsAll(true)}>
              {t`Show ${moreFiles(files.length - FILES_AT_FIRST)}`}
            </button>
          </li>
        )}
      </ul>
    </section>
  );
}

function Counts({ files }: { files: readonly ChangedFile[] }) {
  const [added, removed] = [lineTotal(files, 'added'), lineTotal(files, 'removed')];
  if (added + removed === 0) return null;
  return (
    <span class="counts">
      <span class="plus">+{added}</span> <span class="minus">−{removed}</span>
    </span>
  );
}
