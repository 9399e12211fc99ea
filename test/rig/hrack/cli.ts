import { appendFileSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { readLines } from '../../../src/platform/lines.ts';

// The stand-in's `hrack` command. Its launcher passes the socket, the token file and a log of runs first.
const [socketPath = '', tokenFile = '', runLog = '', ...argv] = process.argv.slice(2);

const USAGE = `Usage:
  hrack opencode models [--installation <id>]
  hrack opencode create --workspace <path> --model <provider/model>
                       [--agent plan|build] [--name <title>]
                       [--installation <id>]
  hrack sessions
  hrack session send <sessionId> <text>
  hrack session turn <sessionId>
  hrack session watch <sessionId>
  hrack session close <sessionId>
  hrack session rename <sessionId> <name>
  hrack session mode <sessionId> plan|build
  hrack session approve <sessionId> <requestId> [--remember]
  hrack session deny <sessionId> <requestId>
  hrack session questions <sessionId>
  hrack session answer <sessionId> <requestId> --json <payload>
  hrack session reject-question <sessionId> <requestId>
  hrack session wait <sessionId> --until blocked|turn|exited`;

/** Like the real one, it does not wait for a long output to drain. */
function quit(code: number, stream?: 'stdout' | 'stderr', text = ''): never {
  if (stream) process[stream].write(`${text}\n`);
  process.exit(code);
}

function parse(words: string[]): { method: string; params?: object } {
  const [noun, verb = '', sessionId, ...rest] = words;
  const flag = (name: string) =>
    words.includes(`--${name}`) ? words[words.indexOf(`--${name}`) + 1] : undefined;
  const method = `${noun}.${verb}`;
  if (noun === '--help') quit(0, 'stdout', USAGE);
  if (noun === 'sessions') return { method: 'sessions.list' };
  if (noun === 'opencode') {
    const flags = ['workspace', 'model', 'agent', 'name'].map((name) => [name, flag(name)]);
    return { method, params: { ...Object.fromEntries(flags), installationId: flag('installation') } };
  }
  if (noun !== 'session') quit(1, 'stderr', USAGE);
  if (verb === 'wait' && !flag('until')) quit(1, 'stderr', 'session wait requires --until');
  const [requestId] = rest;
  const text = rest.join(' ').trim();
  const paramsByVerb: Record<string, object> = {
    ...Object.fromEntries(['turn', 'watch', 'close', 'questions'].map((verb) => [verb, {}])),
    send: { text },
    rename: { name: text },
    mode: { agent: text },
    approve: { requestId, remember: rest.includes('--remember') },
    deny: { requestId },
    answer: { requestId, json: flag('json') },
    'reject-question': { requestId },
    wait: { until: flag('until') },
  };
  if (!paramsByVerb[verb]) quit(1, 'stderr', `Unknown session command: ${verb}\n${USAGE}`);
  return { method, params: { sessionId, ...paramsByVerb[verb] } };
}

appendFileSync(runLog, `${JSON.stringify(argv)}\n`);
// Two habits of Electron, the second of them only on Windows.
if (process.env.ELECTRON_RUN_AS_NODE) quit(1, 'stderr', `Error: Cannot find module '${argv[0]}'`);
if (argv[0] !== '--' && argv.slice(0, -1).some((word) => /^[a-z]\w+:/i.test(word))) quit(255);

const words = argv.slice(argv.indexOf('--hrack-cli') + 1);
const { method, params = {} } = parse(words[0] === '--' ? words.slice(1) : words);
const token = process.env.HRACK_BRIDGE_TOKEN ?? readFileSync(tokenFile, 'utf8');
process.on('SIGINT', () => quit(130, 'stderr'));

const socket = connect(socketPath);
const notRunning = () =>
  quit(2, 'stderr', 'HRack is not running. Open HRack first, then retry this command.');
socket.once('error', notRunning).once('connect', () => socket.off('error', notRunning));
socket.write(`${JSON.stringify({ id: 'cli', token, method, params })}\n`);

const isWatch = method === 'session.watch';
try {
  for await (const line of readLines(socket)) {
    const { event, error, result } = JSON.parse(line.text);
    if (error) quit(error.code === 'unauthorized' ? 2 : 1, 'stdout', JSON.stringify({ error }, null, 2));
    if (!isWatch) quit(0, 'stdout', JSON.stringify(result, null, 2));
    if (event) console.log(JSON.stringify(event));
  }
} catch {
  // A connection that breaks ends like one that closes.
}
if (!isWatch) quit(2, 'stderr', 'HRack closed the bridge connection');
