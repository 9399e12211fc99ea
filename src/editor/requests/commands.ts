import { t } from '../../common/l10n.ts';
import type { Request } from '../../model/request.ts';
import type { Command } from '../commands.ts';
import { onceOnTarget } from '../ui/double-click.ts';
import { notify } from '../ui/notifications.ts';
import type { RequestParts } from './actions.ts';
import * as actions from './actions.ts';
import { chooseRequest } from './choose.ts';

const always = () => true;
const isPermission = (request: Request) => request.kind === 'permission';
const takesReason = (request: Request) => request.kind === 'permission' && request.takesReason;

export function requestCommands(parts: RequestParts) {
  const { store } = parts.engine;
  const onRequest =
    (fits: (request: Request) => boolean, act: (parts: RequestParts, request: Request) => unknown): Command =>
    async (target) => {
      const request = await chooseRequest(store, target, fits);
      if (request) await act(parts, request);
    };
  /** For the buttons above a proposed edit. */
  const onProposal =
    (command: Command): Command =>
    async (address) =>
      command({ requestId: await parts.review.proposalAt(address) });

  // From the palette the user has not seen what is asked, so it is shown before anything is allowed.
  const allow = onceOnTarget('allow', (target) =>
    onRequest(isPermission, target.requestId ? actions.allow : actions.answer)(target),
  );
  const deny = onceOnTarget('deny', onRequest(always, actions.deny));
  return {
    nextRequest() {
      const [oldest] = store.requests;
      return oldest ? actions.answer(parts, oldest) : void notify('info', t`No request is waiting for you.`);
    },
    allow,
    deny,
    denyWithReason: onRequest(takesReason, actions.denyWithReason),
    answer: onRequest((request) => request.kind === 'question', actions.answer),
    showRequest: onRequest(always, actions.showRequest),
    allowProposal: onProposal(allow),
    denyProposal: onProposal(deny),
    showProposalCard: onProposal(onRequest(always, actions.showCard)),
  } satisfies Record<string, Command>;
}
