import * as vscode from 'vscode';
import type { Result } from '../../tasks/task.ts';
import type { Sources } from '../sources.ts';

/** What other extensions get from `activate`. docs/delegation.md describes the request. */
export interface Api {
  readonly version: 1;
  /** Resolves when the task has ended, however it did. Rejects if it is refused before it starts. */
  delegate(request: unknown, token?: vscode.CancellationToken): Promise<Result>;
}

const callers = () => import('./external-api.ts');

export const createApi = (sources: Sources): Api => ({
  version: 1,
  delegate: async (request, token) => (await callers()).perform(sources, request, token),
});

/** The same call for an agent in the editor's chat, which the user has to confirm. */
export const delegateTool = (api: Api): vscode.LanguageModelTool<unknown> => ({
  prepareInvocation: async ({ input }) => (await callers()).confirmationOf(input),
  async invoke({ input }, token) {
    const report = (await callers()).reportOf(await api.delegate(input, token));
    return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(report)]);
  },
});

export const registerTool = (api: Api): vscode.Disposable =>
  vscode.lm.registerTool('patchbay_delegate', delegateTool(api));
