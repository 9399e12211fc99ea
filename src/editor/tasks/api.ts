import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client.ts';
import type { TaskResult } from '../../model/task.ts';

/** What other extensions get from `activate`. docs/delegation.md describes the request. */
export interface Api {
  readonly version: 1;
  /** Resolves when the task has ended, however it did. Rejects if it is refused before it starts. */
  delegate(request: unknown, token?: vscode.CancellationToken): Promise<TaskResult>;
}

const externalApi = () => import('./external-api.ts');

export const createApi = (engine: EngineClient): Api => ({
  version: 1,
  delegate: async (request, token) => (await externalApi()).perform(engine, request, token),
});

/** The same call for an agent in the editor's chat, which the user has to confirm. */
export const delegateTool = (api: Api): vscode.LanguageModelTool<unknown> => ({
  prepareInvocation: async ({ input }) => (await externalApi()).confirmationOf(input),
  async invoke({ input }, token) {
    const report = (await externalApi()).reportOf(await api.delegate(input, token));
    return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(report)]);
  },
});

export const registerTool = (api: Api): vscode.Disposable =>
  vscode.lm.registerTool('patchbay_delegate', delegateTool(api));
