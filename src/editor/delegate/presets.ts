import { t } from '../../common/l10n.ts';
import type { Access } from '../../model/access.ts';

export interface Preset {
  /** What a keybinding calls it, in any language. */
  readonly name: string;
  readonly label: string;
  /** In the user's language, so that the answer is too. */
  readonly instruction: string;
  /** The most that it may do, whatever the profile allows. */
  readonly atMost?: Access;
}

export const PRESETS: readonly Preset[] = [
  {
    name: 'Fix',
    label: t`Fix`,
    instruction: t`Fix the problems in this code, with the smallest change that does it.`,
  },
  {
    name: 'Explain',
    label: t`Explain`,
    instruction: t`Explain what this code does and why.`,
    atMost: 'read',
  },
  {
    name: 'Write Tests',
    label: t`Write Tests`,
    instruction: t`Write tests for this code, in the way this project writes them.`,
  },
  {
    name: 'Document',
    label: t`Document`,
    instruction: t`Document this code in this project’s style. Change no behaviour.`,
  },
  {
    name: 'Review',
    label: t`Review`,
    instruction: t`Review this code for bugs and risks. Give each with its line, the worst first.`,
    atMost: 'read',
  },
];
