import type { Access } from '../core/access.ts';

export interface Preset {
  readonly name: string;
  readonly instruction: string;
  /** The most that it may do, whatever the profile allows. */
  readonly atMost?: Access;
}

export const PRESETS: readonly Preset[] = [
  { name: 'Fix', instruction: 'Fix the problems in this code, with the smallest change that does it.' },
  { name: 'Explain', instruction: 'Explain what this code does and why.', atMost: 'read' },
  { name: 'Write Tests', instruction: 'Write tests for this code, in the way this project writes them.' },
  { name: 'Document', instruction: 'Document this code in this project’s style. Change no behaviour.' },
  {
    name: 'Review',
    instruction: 'Review this code for bugs and risks. Give each with its line, the worst first.',
    atMost: 'read',
  },
];
