import { render } from 'preact';
import { App } from './app.tsx';
import { post } from './connection.ts';
import type { ToPage } from './messages.ts';
import { receive } from './state.ts';

// However many messages arrive within a frame, the page is drawn once.
const inbox: ToPage[] = [];
window.addEventListener('message', ({ data }) => {
  if (inbox.push(data) === 1) requestAnimationFrame(() => inbox.splice(0).forEach(receive));
});
render(<App />, document.body);
post({ type: 'ready' });
