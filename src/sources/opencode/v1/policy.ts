import { parse, relative } from 'node:path';
import type { Agent, Policy } from '../../../access/level-rules.ts';

export function policyOf(agents: readonly Agent[], worktree: string, folder: string): Policy {
  // Without a repository the worktree is the root, and OpenCode guards the folder itself.
  const inside = worktree === parse(worktree).root ? '' : relative(worktree, folder).replaceAll('\\', '/');
  return {
    agents,
    launch: 'task',
    subagentsInherit: false,
    neverAsk: [],
    root: worktree,
    boundary: inside ? { inside } : undefined,
    approvals: [],
  };
}
