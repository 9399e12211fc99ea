import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { createSandbox, PROJECT_ROOT } from '../rig/sandbox.ts';

const CROSSINGS = {
  'src/core/editor.ts': 'vscode',
  'src/core/io.ts': 'node:fs',
  'src/sources/source.ts': '../sources/blank.ts',
  'src/sources/hrack/editor.ts': 'vscode',
  'src/tasks/view.ts': '../editor/inert.ts',
  'src/editor/sdk.ts': '@opencode-ai/sdk/v2/client',
  'src/editor/wire.ts': '../sources/hrack/protocol.ts',
  'src/webview/source.ts': '../sources/blank.ts',
};

it('has the linter refuse every import that crosses a boundary', async () => {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  const files = Object.entries(CROSSINGS).map(([file, module]) => [file, `export { a } from '${module}';\n`]);
  const cwd = sandbox.folder('project', {
    ...Object.fromEntries(files),
    'biome.json': readFileSync(join(PROJECT_ROOT, 'biome.json')),
    '.gitignore': 'dist',
  });
  const lint = execa({ cwd, reject: false, preferLocal: true, localDir: PROJECT_ROOT });
  const { stdout } = await lint`biome lint --colors=off --reporter=github src`;
  const refused = stdout
    .matchAll(/noRestrictedImports,file=(?:.*project\/)?([^,]+)/g)
    .map(([, file]) => file);
  expect([...refused].sort()).toEqual(Object.keys(CROSSINGS).sort());
});
