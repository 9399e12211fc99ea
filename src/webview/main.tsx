import './language.ts';
import { render } from 'preact';
import { App } from './app.tsx';
import { post } from './connection.ts';
import { keepCopiesExact } from './copying.ts';
import { ignoreSecondClick } from './double-click.ts';
import { receive } from './state.ts';

window.addEventListener('message', ({ data }) => receive(data));
window.addEventListener('click', ignoreSecondClick, { capture: true });
keepCopiesExact();
render(<App />, document.body);
post({ type: 'ready' });
