import { UserError } from '../../common/errors.ts';
import { t } from '../../common/l10n.ts';
import type { Reply } from '../../model/reply.ts';
import type { Request } from '../../model/request.ts';
import type { SourceStore } from '../../model/source-store.ts';
import type { ResultOf } from '../../protocol/engine.ts';
import type { TaskQueue } from '../../tasks/queue.ts';
import type { TaskStore } from '../../tasks/task-store.ts';
import type { HandlersOf } from '../client.ts';
import type { Rows } from '../rows.ts';
import type { Sources } from '../sources.ts';

interface RequestParts {
  readonly store: SourceStore;
  readonly rows: Rows;
  readonly sources: Sources;
  readonly tasks: TaskStore;
  readonly queue: TaskQueue;
}

/** Gives a reply to the source whose session asks. */
export async function sendReply(
  { store, sources }: Pick<RequestParts, 'store' | 'sources'>,
  requestId: string,
  reply: Reply,
): Promise<ResultOf<'request.reply'>> {
  if (!store.request(requestId)) await sources.whenCurrent();
  const request = store.request(requestId);
  const session = request && store.session(request.sessionId);
  return request && session ? sources.of(session).reply(request, reply) : 'already-answered';
}

/** The one path that every client's reply takes. The first wins. */
export function requestHandlers(parts: RequestParts): HandlersOf<'request'> {
  const { rows, sources, tasks, queue } = parts;
  const answering = new Set<string>();
  return {
    async 'request.reply'({ requestId, reply }) {
      if (!rows.store.request(requestId)) await sources.whenCurrent();
      const request = rows.store.request(requestId);
      if (!request || answering.has(requestId)) return 'already-answered';
      checkFit(request, reply);
      const task = tasks.get(rows.store.rootOf(request.sessionId)?.id ?? '');
      answering.add(requestId);
      try {
        return await (task ? queue.reply(task, requestId, reply) : sendReply(parts, requestId, reply));
      } finally {
        answering.delete(requestId);
      }
    },
  };
}

function checkFit(request: Request, reply: Reply): void {
  if (reply.kind === 'deny') {
    if (reply.reason && request.kind === 'permission' && !request.takesReason)
      throw new UserError(t`This request takes no reason. Deny it without one.`);
  } else if (request.kind === 'permission') {
    if (reply.kind === 'answer') throw new UserError(t`This is a permission. Allow it or deny it.`);
    if (reply.kind === 'always' && !request.alwaysReach)
      throw new UserError(t`This request can only be allowed once.`);
  } else if (reply.kind !== 'answer') throw new UserError(t`This is a question. Answer it or deny it.`);
  else if (
    reply.answers.length !== request.questions.length ||
    reply.answers.some(({ length }) => length === 0)
  )
    throw new UserError(t`Each of its ${request.questions.length} questions needs an answer.`);
}
