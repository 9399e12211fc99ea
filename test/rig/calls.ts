/** Steps for the scripted model, in the words that a generation of OpenCode has for its tools. */
export function callsOn(generation: 1 | 2) {
  const [shell, subagent, path, agent] =
    generation === 1 ? ['bash', 'task', 'filePath', 'subagent_type'] : ['shell', 'subagent', 'path', 'agent'];
  return {
    shell: (command: string, more = {}) => ({ tool: shell, args: { command, ...more } }),
    read: (file: string) => ({ tool: 'read', args: { [path]: file } }),
    write: (file: string, content = 'written') => ({ tool: 'write', args: { [path]: file, content } }),
    edit: (file: string, oldString: string, newString: string) => ({
      tool: 'edit',
      args: { [path]: file, oldString, newString },
    }),
    subagent: (prompt: string, name = 'general') => ({
      tool: subagent,
      args: { description: 'Help out', prompt, [agent]: name },
    }),
    question: (...questions: object[]) => ({ tool: 'question', args: { questions } }),
  };
}
