import './page.ts';
import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { Lexer, marked } from 'marked';
import { h } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { SURELY_ASKED } from '../../src/access/shell-line.ts';
import { ReportedPatch } from '../../src/changes/patch.ts';
import { exportSession } from '../../src/model/markdown-export.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { Task } from '../../src/model/task.ts';
import { Transcript } from '../../src/model/transcript.ts';
import { parseJson } from '../../src/platform/json.ts';
import { readLines } from '../../src/platform/lines.ts';
import { WatchEvent } from '../../src/sources/hrack/protocol.ts';
import { describePermission } from '../../src/sources/hrack/requests.ts';
import { TurnLog } from '../../src/sources/hrack/turn-log.ts';
import { RunStream } from '../../src/sources/opencode/run/stream.ts';
import { beginCall } from '../../src/sources/tool-call.ts';
import { buildTask } from '../../src/tasks/build-task.ts';
import { follows, schedule } from '../../src/tasks/schedule.ts';
import { taskRow } from '../../src/tasks/task-row.ts';
import { TimeLimit } from '../../src/tasks/time-limit.ts';
import { Markdown } from '../../src/webview/markdown/markdown.tsx';
import { Patch } from '../../src/webview/patch.tsx';
import { chunksOf, damaged, pumped, soup, textOf } from './inputs.ts';

const MARKDOWN = [
  ...[
    '\n',
    '\n\n',
    ' ',
    '    ',
    '\t',
    'word',
    '你',
    '\u202e',
    '\\',
    '&',
    '# ',
    '> ',
    '>',
    '- ',
    '1. ',
    '- [ ] ',
  ],
  ...[
    '*',
    '**',
    '_',
    '~~',
    '`',
    '```',
    '```js\n',
    '~~~',
    '|',
    '|---|',
    '| a |\n',
    '===',
    '[',
    ']',
    '(',
    ')',
    '![',
    '](',
  ],
  ...[
    '[r]: ',
    '<',
    '<!--',
    '<script>',
    '<img src=x>',
    '<div>',
    'http://a.test/',
    'javascript:x',
    'command:x',
    'a@b.c',
    'a/b.ts:1',
  ],
  ...['$', '$$', '\\(', '\\[', '\\begin{a}', '&#x202e;', '<br>', '\r', 'שלום', '__a', 'C:\\a', '#L4'],
];
const PATCH = [
  ...['\n', '\r\n', 'a\n', ' a\n', '+b\n', '-a\n', '+', '-', ' ', '\t', '\\ No newline at end of file\n'],
  ...[
    'Index: f\n',
    '====\n',
    '--- f\n',
    '+++ f\n',
    '@@ -1,1 +1,1 @@\n',
    '@@ -0,0 +1 @@\n',
    '@@ -9999999999 +1 @@\n',
    '@@\n',
  ],
  ...[
    '*** Begin Patch\n',
    '*** Update File: f\n',
    '*** Add File: g\n',
    '*** Delete File: f\n',
    '*** Move to: g\n',
  ],
];
const SHELL = [
  'cd ',
  'for ',
  'do ',
  'X=',
  '[ ',
  ']',
  ' ',
  ';',
  '&&',
  '\n',
  '#',
  '"',
  "'",
  '$',
  '$(',
  '(',
  '>',
  'a',
  '/',
];
const ELEMENTS =
  /^(div|p|h2|h3|blockquote|strong|em|del|hr|br|ol|ul|li|table|thead|tbody|tr|th|td|pre|code|a|button|svg|path)$/;

const edit = { filePath: 'f', oldString: 'a', newString: 'b' };
const tools = [
  { name: 'bash', callId: 'one', input: { command: 'ls' } },
  { name: 'edit', callId: 'two', input: edit, output: '"a\\n…\\nb"', error: 'Tool execution aborted' },
];
const event = { v: 1, delta: { text: 'Words', tools, truncated: true } };
const BRIDGE_EVENTS = [
  { ...event, type: 'blocked', blocked: { kind: 'permission', requestId: 'r', summary: 'bash' } },
  { ...event, type: 'turn', status: 'done' },
  { ...event, type: 'failed', error: { message: 'No' } },
];
const RUN_LINES = [
  { type: 'step_start' },
  { type: 'text', part: { text: 'Words' } },
  {
    type: 'tool_use',
    part: { tool: 'edit', state: { status: 'completed', input: edit, output: 'ok', metadata: { diff: '' } } },
  },
  { type: 'step_finish', part: { reason: 'stop' } },
  { type: 'error', error: { name: 'Broken', data: { message: 'No' } } },
];
const storedTask = (id, after) =>
  buildTask(
    { id, after, folder: '/project', title: id, prompt: id, files: ['/project/a'], caller: 'user' },
    { user: DEFAULT_SETTINGS, folder: { ceiling: 'edit', profiles: [] } },
  );
const TASKS = [storedTask('task:a', 'task:b'), storedTask('task:b', 'task:a'), storedTask('task:c')];

const texts = (pieces) => ({ small: soup(pieces), large: pumped(pieces) });

function assertInert(html) {
  for (const [, name, attributes] of html.matchAll(/<(\w+)((?:"[^"]*"|[^">])*)>/g)) {
    assert.match(name, ELEMENTS);
    assert.doesNotMatch(attributes.replace(/ href="https?:\/\/[^"]*"/i, ''), /href=|src=| on\w+=/);
  }
  assert.doesNotMatch(html.replace(/ href="[^"]*"/g, ''), /\u202e/);
}

/** Each parser with the inputs that it is tried on, and what must hold of whatever it is given. */
export const TARGETS = {
  'bridge lines': {
    small: chunksOf(damaged(BRIDGE_EVENTS)),
    async check(chunks) {
      const transcript = new Transcript();
      const log = new TurnLog([], (turn) => transcript.apply({ type: 'page', turns: [turn] }));
      let endings = 0;
      for await (const { text } of readLines(chunks)) {
        const { type, delta, blocked } = WatchEvent.safeParse(parseJson(text)).data ?? {};
        const whole = text.length % 2 === 0 ? delta : undefined;
        if (type === 'turn') {
          log.finish(delta, whole);
          endings++;
        } else if (type) log.add(delta, whole);
        if (!blocked) continue;
        const { subjects, doubt } = describePermission(blocked.summary ?? '', log.openCalls);
        assert.ok(doubt || (subjects.length === 1 && typeof subjects[0].target === 'string'));
      }
      assert.ok(transcript.turns.filter(({ outcome }) => outcome === 'done').length <= endings);
    },
  },

  'NDJSON of a run': {
    small: chunksOf(damaged(RUN_LINES)),
    async check(chunks) {
      const stream = new RunStream();
      for await (const line of readLines(chunks)) stream.read(line);
      for (const part of stream.parts) assert.equal(typeof (part.text ?? part.output), 'string');
      if (stream.ending.outcome === 'done') assert.match(`${Buffer.concat(chunks)}`, /"reason":"stop"/);
    },
  },

  'Markdown to components': {
    ...texts(MARKDOWN),
    check: (input) => assertInert(renderToString(h(Markdown, { text: textOf(input), isComplete: true }))),
  },

  'Markdown to an export': {
    ...texts(MARKDOWN),
    check(input) {
      const parts = [{ kind: 'text', text: textOf(input) }];
      const exported = exportSession({ title: 'Title' }, [{ parts, outcome: 'done' }]);
      if (typeof input !== 'string') return;
      marked.walkTokens(Lexer.lex(exported), ({ type, raw }) =>
        assert.ok(!/^(html|image)$/.test(type) || /^<\/?code>$/.test(raw), raw),
      );
    },
  },

  patches: {
    ...texts(PATCH),
    check(input) {
      const patch = textOf(input);
      assert.doesNotMatch(renderToString(h(Patch, { patch })), /<(?!\/?(pre|span))/);
      for (const { path } of beginCall('call', 'patch', { patchText: patch }).edits)
        assert.ok(patch.includes(path));
      const file = 'a\n'.repeat(typeof input === 'string' ? 1 : 50_000);
      const turned = readable(patch)?.turn(file, 'old');
      // No line is made up: each comes from the file or from the patch.
      if (typeof input === 'string' && turned)
        assert.ok(turned.length <= file.length + Buffer.byteLength(patch));
    },
  },

  'stored tasks': {
    small: fc.array(damaged(TASKS), { maxLength: 5 }),
    check(records) {
      const read = records.flatMap((record) => Task.safeParse(parseJson(JSON.stringify(record))).data ?? []);
      const tasks = new Map(read.map((task) => [task.id, task]));
      const taskOf = (id) => tasks.get(id);
      const state = {
        active: [...tasks.values()],
        concurrency: 2,
        taskOf,
        phaseOf: () => 'queued',
        obstacleOf() {},
      };
      assert.ok(schedule(state).filter(([, { kind }]) => kind === 'start').length <= 2);
      for (const task of tasks.values()) {
        assert.equal(typeof follows(taskOf, task, TASKS[2]), 'boolean');
        assert.equal(taskRow(task).title, task.title);
        new TimeLimit(task.workedMs, task.timeoutMinutes * 60_000, () => {}).pause();
      }
    },
  },

  'shell lines': {
    ...texts(SHELL),
    check(input) {
      const line = textOf(input);
      if (SURELY_ASKED.test(line)) assert.match(line, /[\w./~:+-]/);
    },
  },
};

/** A patch that is not one is refused with an ordinary error, which its callers record. */
function readable(patch) {
  try {
    return new ReportedPatch(patch);
  } catch (error) {
    assert.equal(error.name, 'Error');
    return undefined;
  }
}
