import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { script } from '../rig/script.ts';
import { watchChanges } from '../unit/changes-fixture.ts';
import { createOpenCodeFixture, GENERATIONS } from './fixture.ts';

const SUMMARY = '## Objective\n- The summary';
const OVERFLOW = { status: 400, text: "This model's maximum context length is 100 tokens" };
const SHOP = {
  type: 'local',
  command: [process.execPath, fileURLToPath(import.meta.resolve('../rig/mcp-server.mjs'))],
  codemode: false,
};

describe.each(GENERATIONS)('OpenCode %i.x', (generation) => {
  let fixture;
  let window;
  let source;
  let call;
  let folder;

  beforeAll(async () => {
    fixture = await createOpenCodeFixture(generation, {
      command: {
        aside: { template: 'Do $ARGUMENTS', description: 'On the side', subtask: true, agent: 'general' },
      },
      agent: { careful: { mode: 'subagent', description: 'Asks', permission: { bash: 'ask' } } },
      mcp: generation === 2 ? { shop: SHOP } : {},
    });
    fixture.model.summarizeAs(SUMMARY);
    window = fixture.window();
    ({ source } = window);
    ({ call } = fixture);
    folder = fixture.sandbox.folder('project 项目');
    await source.prepare(folder);
  });
  afterAll(() => fixture.end());

  const has = (file) => existsSync(join(folder, file));
  const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
  const touch = (file) => writeFileSync(join(folder, file), '');
  const outline = (turns) =>
    turns.map(({ prompt, outcome, parts }) => [
      prompt,
      outcome,
      ...parts.map((part) => (part.kind === 'text' ? part.text : part.kind)),
    ]);

  function reloaded() {
    const other = fixture.window();
    onTestFinished(() => other.source.dispose());
    other.source.watch([folder]);
    return other;
  }

  async function expectSameAfterReload(session) {
    const other = reloaded();
    await other.source.loadTurns(session, 'newest');
    expect(outline(other.turns(session))).toEqual(outline(window.turns(session)));
    expect(other.row(session).state).toBe(window.row(session).state);
  }

  describe('a subtask command', () => {
    test('is a turn of its own, whose edit is listed and undone alone', async () => {
      const review = watchChanges(window.host, source);
      onTestFinished(() => review.changes.dispose());
      const session = await source.create({
        folder,
        title: 'Test',
        access: 'opencode',
        kind: 'conversation',
      });
      const writing = (file) => script(call.write(join(folder, file)));
      for (const [file, command] of [['first', 'aside'], ['second'], ['third', 'aside']]) {
        await source.send(session, writing(file), { command });
        expect(await window.ending(session)).toBe('done');
      }
      const turns = window.turns(session);
      expect(turns.map(({ prompt }) => prompt)).toEqual([
        `Do ${writing('first')}`,
        writing('second'),
        `Do ${writing('third')}`,
      ]);
      expect(window.calls(session)).toMatchObject([
        { action: 'subagent', status: 'done', subagentId: expect.any(String) },
      ]);
      expect(window.states(session).join(' ')).toBe(`idle${' working done'.repeat(3)}`);
      await expectSameAfterReload(session);

      expect(await review.files(session)).toHaveLength(3);
      await review.undo(session, { turnId: turns[2].id });
      expect(['first', 'second', 'third'].map(has)).toEqual([true, true, false]);
      await review.undo(session, { turnId: turns[0].id });
      expect(['first', 'second'].map(has)).toEqual([false, true]);

      const fork = await source.fork(session, turns[1].id);
      await source.loadTurns(fork, 'newest');
      expect(window.turns(fork).at(-1)).toMatchObject({ prompt: writing('second'), outcome: 'done' });
    });

    test('can be stopped', async () => {
      const session = await source.create({
        folder,
        title: 'Test',
        access: 'opencode',
        kind: 'conversation',
      });
      await source.send(session, script(call.shell('sleep 603')), { command: 'aside' });
      await expect.poll(() => fixture.processes(/^sleep 603/)).toHaveLength(1);
      await source.stop(session);
      await expect.poll(() => fixture.processes(/sleep 603/)).toEqual([]);
      await window.ending(session);
      expect(window.states(session)).toEqual(['idle', 'working', 'stopped']);
      await expectSameAfterReload(session);
    });
  });

  describe('one of three requests that is denied', () => {
    async function three(name) {
      const commands = ['a', 'b', 'c'].map((each) => `sleep 0.2; touch ${name}-${each}`);
      const session = await window.start(folder, [
        { tools: commands.map((each) => call.shell(each)) },
        { text: 'Went on' },
      ]);
      await expect.poll(() => window.store.requestsUnder(session.id)).toHaveLength(3);
      const waiting = window.store.requestsUnder(session.id);
      const requests = commands.map((each) => waiting.find(({ subjects }) => subjects[0].target === each));
      return { session, requests, ran: () => ['a', 'b', 'c'].filter((each) => has(`${name}-${each}`)) };
    }

    test('leaves the others waiting, also after a reload, and its reason is read', async () => {
      const { session, requests, ran } = await three('one');
      expect(await source.reply(requests[0], { kind: 'deny', reason: 'Not that one' })).toBe('accepted');
      const other = reloaded();
      const ids = (list) => list.map(({ id }) => id).sort();
      for (const { store } of [other, window])
        await expect.poll(() => ids(store.requestsUnder(session.id))).toEqual(ids(requests.slice(1)));
      for (const request of requests.slice(1))
        expect(await other.source.reply(request, { kind: 'allow' })).toBe('accepted');
      expect([await window.ending(session), ran()]).toEqual(['done', ['b', 'c']]);
      expect(fixture.model.requests.at(-1).results.join()).toContain('Not that one');
    });

    test('has its reason read beside another’s', async () => {
      const { session, requests, ran } = await three('two');
      await source.reply(requests[0], { kind: 'deny', reason: 'Too slow' });
      await source.reply(requests[1], { kind: 'allow' });
      await source.reply(requests[2], { kind: 'deny', reason: 'Too loud' });
      expect([await window.ending(session), window.text(session), ran()]).toEqual(['done', 'Went on', ['b']]);
      const { results, reminders } = fixture.model.requests.at(-1);
      expect([...results, ...reminders].join()).toMatch(/two-a”, and said: Too slow/);
      expect([...results, ...reminders].join()).toMatch(/two-c”, and said: Too loud/);
      expect(window.states(session)).toEqual(['idle', 'working', 'done']);
      await expectSameAfterReload(session);
    });

    test('without a reason ends the turn, once what was allowed has run', async () => {
      const { session, requests, ran } = await three('bare');
      await source.reply(requests[0], { kind: 'deny' });
      await source.reply(requests[1], { kind: 'deny', reason: 'Never that' });
      await source.reply(requests[2], { kind: 'allow' });
      expect([await window.ending(session), window.text(session), ran()]).toEqual(['stopped', '', ['c']]);
      await source.send(session, 'Again');
      await window.ending(session);
      expect(fixture.model.requests.at(-1).reminders.join()).toContain('Never that');
    });
  });

  test('a web request, which 1.x cannot list, neither blocks its folder nor resists a denial', async () => {
    const session = await window.start(folder, [
      { tool: 'webfetch', args: { url: fixture.model.url, format: 'text' } },
    ]);
    const request = await window.request(session);
    await reloaded().source.prepare(folder);
    await source.reply(request, { kind: 'deny' });
    expect(await window.ending(session)).toBe('stopped');
  });

  test('denying a subagent’s request ends its parent’s turn', async () => {
    const steps = [call.subagent(script(call.shell('echo no')), 'careful'), { text: 'Went on' }];
    const session = await window.start(folder, steps, { access: 'opencode' });
    await source.reply(await window.request(session), { kind: 'deny' });
    expect([await window.ending(session), window.text(session)]).toEqual(['stopped', '']);
    await expectSameAfterReload(session);
  });

  test('a compaction leaves one prompt, a notice, the real answer and no stale share of context', async () => {
    const session = await window.start(folder, [], { kind: 'conversation' });
    await window.ending(session);
    const expected = outline(window.turns(session));
    for (const text of ['One', 'Two']) {
      fixture.model.answerNext(OVERFLOW, { text });
      await source.send(session, `Say ${text}`);
      await window.ending(session);
      expected.push([`Say ${text}`, 'done', 'notice', text]);
    }
    expect(outline(window.turns(session))).toEqual(expected);
    expect(window.turns(session).at(-1).usage.context).toBe(120);

    await source.compact(session);
    await window.ending(session);
    expect(outline(window.turns(session)).at(-1)).toEqual(['/compact', 'done', SUMMARY]);
    expect(window.turns(session).at(-1).usage.context).toBe(0);
    await expectSameAfterReload(session);
  });

  describe.runIf(generation === 2)('work in the background', () => {
    const inBackground = ({ tool, args }) => ({ tool, args: { ...args, background: true } });
    const WORK = [
      ['command', (line) => inBackground(call.shell(line))],
      ['subagent', (line) => inBackground(call.subagent(script(call.shell(line))))],
      ['subagent’s command', (line) => call.subagent(script(inBackground(call.shell(line))))],
    ];

    async function started(step) {
      const session = await window.start(folder, [step, { text: 'Started' }], { access: 'opencode' });
      await expect.poll(() => window.row(session).detail).toMatch(/^In the background/);
      return session;
    }

    test.each(WORK)('keeps the turn working until a %s has ended and been answered', async (name, work) => {
      const gate = `gate-${name.length}`;
      const session = await started(work(waitFor(gate)));
      const other = reloaded();
      await expect
        .poll(() => other.row(session))
        .toMatchObject({ state: 'working', can: expect.arrayContaining(['stop', 'send']) });
      fixture.model.answerNext({ text: 'Woken', holdUntil: gate });
      touch(gate);
      await expect
        .poll(() =>
          window.store.sessions.some(
            (each) => window.text(each).endsWith('Woken') && each.state === 'working',
          ),
        )
        .toBe(true);
      fixture.model.release(gate);
      for (const each of [window, other]) {
        await each.ending(session);
        expect(each.states(session)).toEqual(['idle', 'working', 'done']);
      }
      await expectSameAfterReload(session);
    });

    test.each(WORK)('ends with Stop, where it is a %s', async (_, work) => {
      const session = await started(work('sleep 604'));
      await expect.poll(() => fixture.processes(/^sleep 604/)).toHaveLength(1);
      // The end of the work wakes the model, whose answer must come to nothing.
      fixture.model.answerNext(call.write(join(folder, 'late')));
      onTestFinished(() => fixture.model.answerNext());
      await source.stop(session);
      await window.ending(session);
      await expect.poll(() => fixture.processes(/sleep 604/)).toEqual([]);
      await expectSameAfterReload(session);
      expect(window.states(session)).toEqual(['idle', 'working', 'stopped']);
      expect(has('late')).toBe(false);
    });

    test('does not keep the user from sending more', async () => {
      const session = await started(inBackground(call.shell(waitFor('served'))));
      await source.send(session, script({ text: 'Meanwhile' }));
      await expect
        .poll(() => [window.text(session), window.row(session).can.includes('send')])
        .toEqual(['Meanwhile', true]);
      touch('served');
      await window.ending(session);
      expect(window.states(session)).toEqual(['idle', 'working', 'done']);
      expect(outline(window.turns(session)).map((turn) => turn.slice(1))).toEqual([
        ['done', 'tool', 'Started'],
        ['done', 'Meanwhile', 'notice', 'ok'],
      ]);
    });
  });

  describe.runIf(generation === 2)('an MCP server’s question', () => {
    const ordering = () => window.start(folder, [{ tool: 'shop_order' }], { access: 'opencode' });

    test('is shown on the session that called it, also after a reload, and takes an answer or a refusal', async () => {
      const session = await ordering();
      const request = await window.request(session);
      const bystander = await window.start(folder, [{ text: 'Busy', hang: true }]);
      expect(request.questions).toMatchObject([
        { text: 'Which size? (from the MCP server “shop”)', options: [{ label: 'S' }, { label: 'L' }] },
      ]);
      expect(await reloaded().request(session)).toEqual(request);
      await source.reply(request, { kind: 'answer', answers: [['L']] });
      expect(await window.ending(session)).toBe('done');
      expect(window.calls(session)[0].output).toContain('"size":"L"');

      const refused = await ordering();
      await source.reply(await window.request(refused), { kind: 'deny' });
      await window.ending(refused);
      expect(window.calls(refused)[0].output).toContain('cancel');
      await source.stop(bystander);
    });

    test('goes with its turn', async () => {
      const stopped = await ordering();
      await window.request(stopped);
      await source.stop(stopped);
      await window.ending(stopped);
      const next = await ordering();
      const other = reloaded();
      expect(
        await other.answerAll(await other.request(next).then(() => next), {
          kind: 'answer',
          answers: [['S']],
        }),
      ).toHaveLength(1);
    });
  });
});
