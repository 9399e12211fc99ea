import { describe, expect, it } from 'vitest';
import { outline } from '../../src/model/outline.ts';
import { SourceStore } from '../../src/model/source-store.ts';
import { permission, session } from './model-fixtures.ts';

function storeWith(...sessions) {
  const store = new SourceStore();
  for (const each of sessions) store.putSession(each);
  return store;
}

describe('the store', () => {
  it("surfaces a grandchild's request under its root, and drops it with the root", () => {
    const root = session('root', { state: 'working' });
    const store = storeWith(
      root,
      session('child', { parentId: 'root' }),
      session('leaf', { parentId: 'child' }),
    );
    store.putRequest(permission('r', 'leaf'));
    expect(store.rootOf('leaf')).toBe(root);
    expect(store.stateOf(root)).toBe('needs-you');
    store.removeSession('root');
    expect(store.requests).toEqual([]);
  });

  it('tells whatever showed a new session of the real one that takes its place', () => {
    const store = storeWith(session('new'), session('real'));
    const heard = [];
    store.onSession(({ before, after }) => heard.push([before.id, after.id]));
    store.replaceSession('new', session('real'));
    expect([heard, store.sessions.length]).toEqual([[['new', 'real']], 1]);
  });

  it('says nothing when a source repeats itself', () => {
    const store = storeWith(session('a'));
    store.putRequest(permission('r', 'a'));
    const heard = [];
    store.onSession(() => heard.push('session'));
    store.onRequests(() => heard.push('request'));
    store.putSession(session('a'));
    store.putRequest(permission('r', 'a'));
    store.putSession(session('a', { title: 'new' }));
    expect(heard).toEqual(['session']);
  });

  it('forgets old transcripts, but never one that is shown or running', () => {
    const store = storeWith(session('running', { state: 'working' }));
    store.retainTranscript('shown');
    const [running, shown, old] = ['running', 'shown', 'old'].map((id) => store.transcript(id));
    for (let index = 0; index < 100; index++) store.transcript(`later-${index}`);
    expect(store.transcript('running')).toBe(running);
    expect(store.transcript('shown')).toBe(shown);
    expect(store.transcript('old')).not.toBe(old);
  });
});

describe('the outline', () => {
  const idsOf = (groups) => groups.map(({ sessions }) => sessions.map(({ id }) => id));

  it("puts this window's folders first, and whoever needs you on top", () => {
    const store = storeWith(
      session('elsewhere', { folder: '/quiet', updatedAt: 9 }),
      session('elsewhere-asking', { folder: '/other', state: 'working' }),
      session('second-root', { folder: '/q' }),
      session('old', { updatedAt: 1 }),
      session('recent', { updatedAt: 2 }),
      session('busy', { state: 'working' }),
      session('parent', { state: 'working' }),
      session('subagent', { parentId: 'parent', state: 'working' }),
    );
    store.putRequest(permission('r1', 'subagent'));
    store.putRequest(permission('r2', 'elsewhere-asking'));
    expect(idsOf(outline(store, ['/p', '/q']))).toEqual([
      ['parent', 'busy', 'recent', 'old'],
      ['second-root'],
      ['elsewhere-asking'],
      ['elsewhere'],
    ]);
  });

  it.each([
    ['/home/u/p', '/home/u/p/'],
    ['C:\\Users\\U\\p', 'c:/users/u/p/'],
    ['\\\\wsl$\\Ubuntu\\home\\u', '\\\\wsl.localhost\\ubuntu\\home\\u'],
    ['/caf\u00e9', '/cafe\u0301'],
  ])('takes %s and %s for one folder', (a, b) => {
    const groups = outline(storeWith(session('a', { folder: a }), session('b', { folder: b })), [b]);
    expect(groups).toMatchObject([{ isInWindow: true, sessions: [{}, {}] }]);
  });

  it.each([
    ['/p', '/P'],
    ['/p', '/p2'],
    ['\\\\wsl$\\Ubuntu\\p', '\\\\wsl$\\Debian\\p'],
  ])('keeps %s and %s apart', (a, b) => {
    const groups = outline(storeWith(session('a', { folder: a }), session('b', { folder: b })), [a]);
    expect(groups.map(({ isInWindow }) => isInWindow)).toEqual([true, false]);
  });
});
