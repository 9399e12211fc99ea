import * as fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { deliveryOf } from '../../src/compose/delivery.ts';
import { Drafts } from '../../src/compose/drafts.ts';
import { loadInstruction, saveInstruction } from '../../src/compose/instruction.ts';
import { Outbox } from '../../src/compose/outbox.ts';
import { wordsOf } from '../../src/model/answer.ts';
import { chipsOf, DraftCopy, typing } from '../../src/model/draft.ts';
import { Store } from '../../src/model/store.ts';
import { session } from './model-fixtures.ts';

const ID = 'opencode:ses_1';

function createMemory(stored = {}) {
  const values = new Map(Object.entries(stored).map(([key, value]) => [key, JSON.stringify(value)]));
  return {
    get: (key) => values.get(key) && JSON.parse(values.get(key)),
    update: (key, value) => values.set(key, JSON.stringify(value)),
  };
}

const selection = (document, firstLine, text = `code of ${document}`) => ({
  key: `${document}:${firstLine}`,
  label: `${document}:${firstLine}`,
  document,
  digest: text,
  isLive: true,
  code: { path: document, language: 'ts', firstLine, lastLine: firstLine, text, diagnostics: [] },
});

/** One window. Opening another on the same memory is a reload. */
function openWindow(memory = createMemory()) {
  const store = new Store();
  const setState = (state, can = state === 'working' ? ['compose'] : ['send', 'compose']) =>
    store.putSession(session(ID, { state, can }));
  setState('idle');
  const drafts = new Drafts(memory, store);
  const source = { send: vi.fn(async () => {}) };
  const outbox = new Outbox(store, (...args) => source.send(...args), drafts);
  return {
    ...{ memory, store, drafts, source, outbox, setState },
    chips: () => chipsOf(drafts.view(ID)),
    prompts: () => source.send.mock.calls.map(([, prompt]) => prompt),
    type: (text) => drafts.edit(ID, typing(drafts.of(ID).text, text)),
    select: (selected) =>
      drafts.followEditor(ID, { document: selected.document, selection: selected, isUsersMove: true }),
    deselect: (document) => drafts.followEditor(ID, { document, isUsersMove: true }),
    /** The page comes into sight beside this selection, or beside no editor. */
    show: (selected) =>
      drafts.followEditor(ID, { document: selected?.document, selection: selected, isUsersMove: false }),
    send(surroundings = {}) {
      const shown = drafts.view(ID);
      const message = drafts.edit(ID, { kind: 'send', text: shown.text, chips: chipsOf(shown) });
      const prepare = () => deliveryOf(store.session(ID), message, surroundings);
      return outbox.send(ID, { messageId: message.id, prepare }, () => {});
    },
  };
}

const A = selection('a.ts', 1);
const B = selection('b.ts', 7);

describe('a selection in a draft', () => {
  it('stays removed through a switch of tabs, an edit above it and a reload', async () => {
    const first = openWindow();
    first.select(A);
    first.drafts.edit(ID, { kind: 'remove', chips: [A.key] });
    for (const seen of [undefined, B, A, selection('a.ts', 4)]) first.show(seen);
    expect(first.chips()).toEqual([]);
    const window = openWindow(first.memory);
    window.show(selection('a.ts', 4));
    window.type('Alone');
    await window.send();
    expect(window.prompts()).toEqual(['Alone']);
  });

  it('goes with one message, and is offered again once it is selected again', async () => {
    const window = openWindow();
    window.select(A);
    window.type('One');
    await window.send();
    window.show(A);
    expect([window.prompts(), window.chips()]).toEqual([[expect.stringContaining('code of a.ts')], []]);
    window.deselect('a.ts');
    window.select(A);
    expect(window.chips()).toEqual([A.key]);
  });

  it('is sent after a reload with no editor in sight, or beside other selected code', async () => {
    const first = openWindow();
    first.select(A);
    first.type('Explain');
    const window = openWindow(first.memory);
    window.show(undefined);
    window.show(B);
    window.deselect('b.ts');
    await window.send();
    expect(window.prompts()).toEqual([
      'Explain\n\nThe selected code is in a.ts, line 1:\n```ts\ncode of a.ts\n```',
    ]);
  });

  it('follows the user’s own moves, and the editor in sight until there is text', () => {
    const window = openWindow();
    window.show(A);
    window.show(B);
    expect(window.chips()).toEqual([B.key]);
    window.show(undefined);
    expect(window.chips()).toEqual([]);
    window.type('Begun');
    window.select(A);
    window.select(B);
    expect(window.chips()).toEqual([B.key]);
    window.deselect('b.ts');
    expect(window.chips()).toEqual([]);
  });

  it('is refused with the draft kept if it is not the one that the page showed', () => {
    const window = openWindow();
    window.type('Which?');
    window.select(B);
    expect(() => window.drafts.edit(ID, { kind: 'send', text: 'Which?', chips: [A.key] })).toThrow('changed');
    expect(window.drafts.of(ID)).toMatchObject({ text: 'Which?', selections: [B], sending: [] });
  });
});

describe('a message that is not delivered', () => {
  const whole = { text: 'Later', selections: [{ key: A.key }], images: ['/pasted.png'], sending: [] };

  async function holdFollowUp() {
    const window = openWindow();
    window.setState('working');
    window.select(A);
    window.type('Later');
    window.drafts.update(ID, { images: ['/pasted.png'] });
    const sending = window.send();
    await expect.poll(() => window.drafts.of(ID).sending[0].isHeld).toBe(true);
    window.deselect('a.ts');
    return { window, sending };
  }

  it('comes back whole when it is taken back, and keeps its selection beside a new one', async () => {
    const { window, sending } = await holdFollowUp();
    window.outbox.takeBack(ID, window.drafts.of(ID).sending[0].id);
    await sending;
    expect(window.drafts.of(ID)).toMatchObject(whole);
    window.deselect('a.ts');
    window.select(B);
    expect(window.chips()).toEqual([A.key, B.key, '/pasted.png']);
  });

  it('comes back whole after Stop', async () => {
    const { window, sending } = await holdFollowUp();
    window.setState('stopped');
    await expect(sending).rejects.toThrow('ended as Stopped');
    expect(window.drafts.of(ID)).toMatchObject(whole);
  });

  it('comes back whole after a reload', async () => {
    const { window } = await holdFollowUp();
    expect(openWindow(window.memory).drafts.of(ID)).toMatchObject(whole);
  });

  it('comes back when its command is not confirmed, or the window closes over the question', async () => {
    const window = openWindow();
    const { promise, resolve } = Promise.withResolvers();
    window.type('/loud now');
    const sending = window.send({
      commands: async () => [{ name: 'loud', caveat: '!' }],
      confirm: () => promise,
    });
    expect(openWindow(createMemory({ 'drafts.v2': window.memory.get('drafts.v2') })).drafts.of(ID).text).toBe(
      '/loud now',
    );
    resolve(undefined);
    await sending;
    expect([window.drafts.of(ID).text, window.prompts()]).toEqual(['/loud now', []]);
  });
});

it('holds a message for a busy HRack tab, but not for an agent with only background work', async () => {
  const window = openWindow();
  window.setState('working', ['send']);
  const sending = window.outbox.send(ID, 'Next', () => {});
  await expect.poll(() => window.drafts.of(ID).sending[0].isHeld).toBe(true);
  window.setState('working', ['send', 'compose']);
  await sending;
  expect(window.prompts()).toEqual(['Next']);
});

it('ends with one text on the page and in the draft, and loses none, however messages cross', () => {
  const step = fc.constantFrom('type', 'send', 'give back', 'to owner', 'to page');
  const crossing = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const { drafts } = openWindow();
    const page = new DraftCopy();
    const [toOwner, toPage, typed] = [[], [], []];
    let applied = 0;
    drafts.onChange(() => toPage.push([drafts.view(ID), applied]));
    const edit = (made) => toOwner.push([page.edit(made), made]);
    const acts = {
      type() {
        typed.push(String.fromCodePoint(0x4e00 + typed.length));
        edit(typing(page.value.text, page.value.text + typed.at(-1)));
      },
      send: () => page.value.text && edit({ kind: 'send', text: page.value.text, chips: [] }),
      'give back': () => drafts.giveBack(ID, drafts.of(ID).sending[0]?.id),
      'to owner'() {
        const [number, made] = toOwner.shift() ?? [applied];
        applied = number;
        if (made) drafts.edit(ID, made);
      },
      'to page': () => toPage[0] && page.receive(...toPage.shift()),
    };
    for (const each of steps) acts[each]();
    while (toOwner[0]) acts['to owner']();
    while (toPage[0]) acts['to page']();
    const { text, sending } = drafts.of(ID);
    expect(page.value.text).toBe(text);
    expect([...[text, ...sending.map((each) => each.text)].join('').replaceAll('\n', '')].sort()).toEqual(
      typed,
    );
  });
  fc.assert(crossing, { seed: 1, numRuns: 500 });
});

const QUESTION = { text: 'Which?', multiple: true, options: [{ label: 'Auth' }, { label: 'Cache' }] };

it('has one answer to a subagent’s question on its page and on its parent’s, until the turn is done', () => {
  const { store, drafts, setState } = openWindow();
  setState('working');
  store.putSession(session('child', { parentId: ID }));
  store.putRequest({ kind: 'question', id: 'q', sessionId: 'child', questions: [QUESTION] });
  const answers = [{ ticked: ['Auth'], own: '', isOwnTicked: false }];
  drafts.edit('child', { kind: 'answer', requestId: 'q', answers });
  expect([drafts.view(ID).answers.q, drafts.view('child').answers.q]).toEqual([answers, answers]);
  setState('done');
  expect(drafts.view(ID).answers).toEqual({});
});

describe('what the first release stored', () => {
  /** As its own Drafts and Outbox wrote it. */
  const STORED = {
    'drafts.v1': [
      {
        sessionId: 'opencode:ses_1',
        text: 'half 写',
        answers: { 'opencode:que_1': [['Auth', 'my own'], []] },
        images: ['/images/pasted-1.png'],
        choice: { model: 'local/other', agent: 'plan' },
        sending: [
          {
            id: '92fb36c1-7a40-46b1-b850-f37f09acd904',
            text: 'held',
            images: ['/images/pasted-2.png'],
            isHeld: true,
          },
        ],
      },
      { sessionId: 'blank:/p', text: 'new', answers: {}, images: [], choice: {}, sending: [] },
    ],
  };

  it('opens whole, and again after the next reload', () => {
    const memory = createMemory(STORED);
    for (const { drafts } of [openWindow(memory), openWindow(memory)]) {
      expect(drafts.of(ID)).toMatchObject({
        text: 'held\n\nhalf 写',
        images: ['/images/pasted-2.png', '/images/pasted-1.png'],
        choice: { model: 'local/other', agent: 'plan' },
        selections: [],
        sending: [],
      });
      const answers = drafts.answersTo({
        id: 'opencode:que_1',
        sessionId: ID,
        questions: [QUESTION, QUESTION],
      });
      expect(answers[0]).toEqual({ ticked: ['Auth'], own: 'my own', isOwnTicked: true });
      expect(answers.map(wordsOf)).toEqual([['Auth', 'my own'], []]);
      expect(drafts.of('blank:/p').text).toBe('new');
    }
  });

  it('keeps its unsent instruction, which does not return once it is sent', () => {
    const memory = createMemory({ 'unsent-instruction.v1': 'Tidy up' });
    expect(loadInstruction(memory)).toEqual({ text: 'Tidy up' });
    saveInstruction(memory, { text: 'Tidy up', profile: 'careful' });
    expect(loadInstruction(memory)).toEqual({ text: 'Tidy up', profile: 'careful' });
    saveInstruction(memory, undefined);
    expect(loadInstruction(memory)).toEqual({ text: '' });
  });
});

it('moves the draft that release 0.1 kept under a task’s session to the task, beside any that it has', () => {
  const [store, memory] = [new Store(), new Map()];
  const drafts = new Drafts(
    { get: (key) => memory.get(key), update: (key, value) => memory.set(key, value) },
    store,
  );
  drafts.update('opencode:ses_1', { text: 'Saved', images: ['a.png'] });
  drafts.update('task:1', { text: 'Typed' });
  store.putSession(session('task:1', { source: 'task', formerId: 'opencode:ses_1' }));
  expect(memory.get('drafts.v2')).toMatchObject([
    { sessionId: 'task:1', text: 'Saved\n\nTyped', images: ['a.png'] },
  ]);
});
