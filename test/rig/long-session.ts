import { execa } from 'execa';
import { OPENCODE, type Sandbox } from './sandbox.ts';

let made = 0;

/** Has the real OpenCode 1.x import a session of this many turns, each answer with a code block. */
export async function importSession(
  sandbox: Sandbox,
  directory: string,
  title: string,
  turns: number,
): Promise<void> {
  const idOf = (prefix: string) => `${prefix}_${(++made).toString(16).padStart(12, '0')}Imported000000`;
  const sessionID = idOf('ses');
  const start = Date.now() - turns * 1000;
  const model = { providerID: 'local', modelID: 'scripted' };
  const message = (info: object, text: string) => {
    const id = idOf('msg');
    const part = { id: idOf('prt'), sessionID, messageID: id, type: 'text', text };
    return { info: { id, sessionID, agent: 'build', ...info }, parts: [part] };
  };

  const messages = Array.from({ length: turns }, (_, index) => {
    const [number, created] = [index + 1, start + index * 1000];
    const prompt = message({ role: 'user', model, time: { created } }, `Question ${number}`);
    const answer = {
      ...model,
      role: 'assistant',
      parentID: prompt.info.id,
      mode: 'build',
      path: { cwd: directory, root: directory },
      time: { created: created + 1, completed: created + 500 },
      cost: 0,
      tokens: { input: 100, output: 20, reasoning: 0, cache: { read: 0, write: 0 } },
      finish: 'stop',
    };
    const code = `export function step${number}(value) {\n  return value + ${number};\n}`;
    return [prompt, message(answer, `Answer ${number}.\n\n\`\`\`js\n${code}\n\`\`\``)];
  }).flat();

  const time = { created: start, updated: Date.now() };
  const info = { id: sessionID, slug: sessionID, projectID: 'global', directory, title, version: '1', time };
  const file = sandbox.write(`imports/${sessionID}.json`, JSON.stringify({ info, messages }));
  const env = { ...sandbox.env, PWD: directory };
  await execa(OPENCODE[1], ['import', file], { cwd: directory, env, extendEnv: false, stdin: 'ignore' });
}
