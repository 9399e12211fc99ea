import { t } from '../../common/l10n.ts';
import { excerpt } from '../../common/text.ts';

export const COMPACTING = t`The conversation outgrew the model’s context. OpenCode compacts it to a summary.`;

export const named = (work: readonly string[]): string =>
  work.map((each) => `“${excerpt(each, 80)}”`).join(', ');
