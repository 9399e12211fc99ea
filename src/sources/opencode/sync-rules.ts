import { isDeepStrictEqual } from 'node:util';
import { agentOf, type Policy, rulesOfLevel, unaskable } from '../../access/level-rules.ts';
import { t } from '../../common/l10n.ts';
import type { Server, SessionInfo } from './server.ts';
import type { SessionMark } from './session-mark.ts';

/**
 * Brings a session's rules up to date with the user's before a turn. Returns what the user should
 * be told if the level has to deny something that it would rather ask about.
 */
export async function syncRules(server: Server, session: SessionInfo, mark: SessionMark, policy: Policy) {
  const rules = rulesOfLevel(mark, policy, agentOf(policy, session.agent));
  // A level starts with a rule that matches everything, so whatever comes before it has no say.
  const inForce = session.rules.slice(session.rules.length - rules.length);
  if (!isDeepStrictEqual(inForce, rules)) await server.setRules(session, rules);

  const denied = unaskable(mark.access, policy).map(({ permission, pattern }) => `${permission} ${pattern}`);
  if (denied.length === 0) return undefined;
  return t`OpenCode has saved “Always” answers for this project and would not ask about: ${denied.join(', ')}. The “${mark.access}” level denies these instead. Remove them in OpenCode, or use the “opencode” level.`;
}
