/** An extension that does the least that each measure allows, and lends the benchmark a hand in the host. */
import { createServer } from 'node:http';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { json } from 'node:stream/consumers';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as vscode from 'vscode';
import { throttle } from '../../src/common/throttle.ts';
import { type Address, bareClient } from './bare-client.ts';

const APPENDING_PAGE = `<body><main style="white-space: pre-wrap">Bare page</main><input aria-label="Message"><script>
  const editor = acquireVsCodeApi();
  addEventListener('keydown', ({ key }) => key === 'Enter' && editor.postMessage(document.querySelector('input').value));
  addEventListener('message', ({ data }) => {
    document.querySelector('main').append(Object.assign(document.createElement('div'), { textContent: data }));
    scrollTo(0, document.body.scrollHeight);
  });
</script></body>`;

const blocking = monitorEventLoopDelay({ resolution: 5 });
let page: vscode.WebviewPanel | undefined;
let onEnter: ((text: string) => unknown) | undefined;

const unsent: string[] = [];
const flush = throttle(16, () => page?.webview.postMessage(unsent.splice(0).join('')));
function append(text: string): void {
  unsent.push(text);
  flush.schedule();
}

const ACTIONS = {
  pid: () => process.pid,
  run: (command: string, target?: object) => void vscode.commands.executeCommand(command, target),
  notify: (text: string) => void vscode.window.showWarningMessage(text, 'Allow', 'Deny', 'Details'),

  openPage(column: 'Active' | 'Beside' = 'Active'): void {
    page = vscode.window.createWebviewPanel('bare', 'Bare', vscode.ViewColumn[column], {
      enableScripts: true,
    });
    page.webview.html = APPENDING_PAGE;
    page.webview.onDidReceiveMessage((text) => onEnter?.(text));
  },

  /** Makes the page the least that an OpenCode extension can be: Enter sends, and the answer is appended. */
  async connectPage(address: Address): Promise<void> {
    const client = await bareClient(address);
    const own = await client.create();
    onEnter = (text) => client.prompt(own, text);
    client.heard.on('text', (text, sessionId) => sessionId === own && append(text));
  },

  async streamToPage(modelUrl: string, content: string): Promise<void> {
    const request = { messages: [{ role: 'user', content }], tools: [{ function: { name: 'none' } }] };
    const { body } = await fetch(`${modelUrl}/chat/completions`, {
      method: 'POST',
      body: JSON.stringify(request),
    });
    for await (const events of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      for (const [, text = ''] of events.matchAll(/"content":("(?:[^"\\]|\\.)*")/g)) append(JSON.parse(text));
    }
  },

  /** The longest that the host was blocked since the last call, in milliseconds. */
  longestBlock(): number {
    const longest = blocking.max / 1e6;
    blocking.reset();
    blocking.enable();
    return longest;
  },

  heapMegabytes(): number {
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    return process.memoryUsage().heapUsed / 1e6;
  },
};

export type BaselineActions = typeof ACTIONS;

export function activate(context: vscode.ExtensionContext): void {
  const server = createServer(async (request, response) => {
    const [name, ...args] = (await json(request)) as [keyof BaselineActions, ...unknown[]];
    response.end(JSON.stringify((await Reflect.apply(ACTIONS[name], undefined, args)) ?? null));
  });
  setImmediate(() => server.listen(Number(process.env.BASELINE_PORT), '127.0.0.1'));
  context.subscriptions.push({ dispose: () => server.close().closeAllConnections() });
}
