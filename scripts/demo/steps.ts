import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '../../test/rig/script.ts';

const [BUG, FIX] = ['let i = 1', 'let i = 0'];

/** Whatever the instruction, the demo's model edits a file, asks for a permission and asks a question. */
export function demoSteps(folder: string): Step[] {
  const filePath = join(folder, 'cart.js');
  const edit = readFileSync(filePath, 'utf8').includes(BUG)
    ? { tool: 'edit', args: { filePath, oldString: BUG, newString: FIX } }
    : { tool: 'write', args: { filePath: join(folder, 'NOTES.md'), content: `Visited on ${new Date()}\n` } };
  const options = [
    { label: 'Return 0', description: 'As it does now' },
    { label: 'Throw', description: 'Treat it as a mistake' },
  ];
  return [
    {
      text: 'This is the **demo model**: it follows a script, whatever you ask.',
      tool: 'read',
      args: { filePath },
    },
    edit,
    { tool: 'bash', args: { command: 'node --test', description: 'Run the tests' } },
    {
      tool: 'question',
      args: { questions: [{ header: 'Empty cart', question: 'What should an empty cart do?', options }] },
    },
    {
      text: `The loop in \`cart.js:4\` skipped the first item. It now starts at zero:\n\n\`\`\`js\nfor (${FIX}; i < items.length; i++) {\n\`\`\``,
      chunk: 4,
      delay: 20,
    },
  ];
}
