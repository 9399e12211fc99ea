import './language.ts';
import { render } from 'preact';
import { App } from './app.tsx';
import { post } from './connection.ts';
import type { ToPage } from './messages.ts';
import { receive } from './state.ts';

// A message is drawn at once. Those that follow within the same frame are drawn together.
let backlog: ToPage[] | undefined;
window.addEventListener('message', ({ data }) => {
  if (backlog) return void backlog.push(data);
  backlog = [];
  receive(data);
  requestAnimationFrame(() => {
    backlog?.forEach(receive);
    backlog = undefined;
  });
});
render(<App />, document.body);
post({ type: 'ready' });
