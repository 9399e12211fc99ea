import type { FromPage } from '../protocol/from-page.ts';
import type { PageState } from '../protocol/page.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  setState(state: PageState): void;
};

export const { postMessage: post, setState: keepForReload } = acquireVsCodeApi();
