import type { FromPage, PageState } from './messages.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  setState(state: PageState): void;
};

export const { postMessage: post, setState: keepForReload } = acquireVsCodeApi();
