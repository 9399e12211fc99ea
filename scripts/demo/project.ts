export const SAMPLE_PROJECT = {
  'README.md': `# Try Patchbay

1. Open [cart.js](cart.js) and select the function.
2. Press Ctrl+K Ctrl+Enter (Cmd on macOS), type "Fix the total" and press Enter.
3. Answer the agent from the notifications, or from Patchbay in the activity bar.

This folder is deleted when the editor ends.
`,
  'cart.js': `// Select the function below and run "Delegate Selection to OpenCode" (Ctrl+K Ctrl+Enter).
export function total(items) {
  let sum = 0;
  for (let i = 1; i < items.length; i++) {
    sum += items[i].price * items[i].quantity;
  }
  return sum;
}
`,
  'cart.test.js': `import assert from 'node:assert/strict';
import test from 'node:test';
import { total } from './cart.js';

test('adds up every item', () => {
  assert.equal(total([{ price: 3, quantity: 2 }, { price: 4, quantity: 1 }]), 10);
});
`,
  'package.json': '{ "type": "module" }\n',
};
