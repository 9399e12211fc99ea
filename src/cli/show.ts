import type { EngineClient } from '../client/engine-client.ts';
import { excerpt } from '../common/text.ts';
import { tally } from '../model/changes.ts';
import { rootSessions } from '../model/outline.ts';
import { isActive, STATE_LABELS } from '../model/session.ts';
import { runOf } from '../model/task.ts';
import { findSession } from './ids.ts';
import type { ExitCode } from './output.ts';
import { EXIT, printJson, printProgress, printResult, printTable } from './output.ts';

export interface JsonOption {
  readonly json?: boolean;
}

/** A task or session as `show --json` prints it. */
async function describe(client: EngineClient, id: string) {
  const task = id.startsWith('task:') ? await client.call('task.get', { taskId: id }) : undefined;
  if (!task) await client.call('session.loadTurns', { sessionId: id, page: 'newest' });
  const isAtRest = task && !isActive(runOf(task).state);
  const answer = isAtRest
    ? runOf(task).answer
    : (await client.call('session.lastTurn', { sessionId: id })).answer;
  const row = await findSession(client, id);
  const state = client.store.stateOf(row);
  const runs = (task?.runs ?? []).map(({ id, model, workdir }) => ({
    id,
    model: model ?? row.choice?.model ?? null,
    state,
    workdir,
  }));
  return { id, title: row.title, state, answer: answer ?? '', reason: row.detail ?? null, runs };
}

export async function show(client: EngineClient, given: string, { json }: JsonOption): Promise<void> {
  await client.call('sources.whenCurrent', {});
  const { id, folder } = await findSession(client, given);
  const shown = await describe(client, id);
  if (json) return printJson(shown);
  const files = client.store.summaries.get(id)?.files ?? [];
  const facts = [
    ['Id', id],
    ['Title', excerpt(shown.title, 200)],
    ['State', [shown.state, shown.reason].filter(Boolean).join(': ')],
    ['Folder', folder],
    ...(files.length > 0 ? [['Changes', tally(files)]] : []),
  ];
  printTable(facts);
  if (shown.answer) printResult(`\n${shown.answer}`);
}

/** Prints how a task has ended: its answer as the result, and the rest as progress. */
export async function printOutcome(
  client: EngineClient,
  id: string,
  { json }: JsonOption,
): Promise<ExitCode> {
  const shown = await describe(client, id);
  await client.call('changes.whenCurrent', {});
  const files = client.store.summaries.get(id)?.files ?? [];
  if (json) printJson(shown);
  else printResult(shown.answer);
  const counts = files.length > 0 ? ` (${tally(files)})` : '';
  printProgress(`${STATE_LABELS[shown.state]}${counts}${shown.reason ? `: ${shown.reason}` : ''}`);
  return shown.state === 'done' ? EXIT.success : EXIT.failure;
}

export async function list(client: EngineClient, { json }: JsonOption): Promise<void> {
  await client.call('sources.whenCurrent', {});
  const { store } = client;
  const rows = rootSessions(store).map((row) => ({
    id: row.id,
    title: row.title,
    state: store.stateOf(row),
    folder: row.folder,
  }));
  if (json) printJson(rows);
  else if (rows.length === 0) printProgress('There are no tasks or sessions.');
  else printTable(rows.map(({ id, title, state, folder }) => [id, state, folder, excerpt(title, 80)]));
}
