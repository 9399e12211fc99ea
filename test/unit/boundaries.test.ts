import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { createSandbox, PROJECT_ROOT } from '../rig/sandbox.ts';

const CROSSINGS = {
  'src/common/model.ts': '../model/store.ts',
  'src/model/editor.ts': 'vscode',
  'src/model/io.ts': 'node:fs',
  'src/model/source.ts': '../sources/source.ts',
  'src/sources/hrack/editor.ts': 'vscode',
  'src/changes/source.ts': '../sources/edits.ts',
  'src/tasks/view.ts': '../editor/ui/escape-text.ts',
  'src/engine/client.ts': '../client/connect.ts',
  'src/cli/queue.ts': '../tasks/queue.ts',
  'src/editor/sdk.ts': '@opencode-ai/sdk/v2/client',
  'src/editor/tasks/queue.ts': '../../tasks/queue.ts',
  'src/editor/wire.ts': '../sources/hrack/protocol.ts',
  'src/webview/source.ts': '../sources/source.ts',
};
const CYCLE = {
  'src/model/hen.ts': "import type { Egg } from './egg.ts';\nexport type Hen = Egg[];\n",
  'src/model/egg.ts': "import type { Hen } from './hen.ts';\nexport type Egg = Hen[];\n",
};

it('has the linter refuse every import that crosses a boundary, and a cycle even of types', async () => {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  const files = Object.entries(CROSSINGS).map(([file, module]) => [file, `export { a } from '${module}';\n`]);
  const cwd = sandbox.folder('project', {
    ...Object.fromEntries(files),
    ...CYCLE,
    'biome.json': readFileSync(join(PROJECT_ROOT, 'biome.json')),
    '.gitignore': 'dist',
  });
  const lint = execa({ cwd, reject: false, preferLocal: true, localDir: PROJECT_ROOT });
  const { stdout } = await lint`biome lint --colors=off --reporter=github src`;
  const refused = stdout
    .matchAll(/noRestrictedImports,file=(?:.*project\/)?([^,]+)/g)
    .map(([, file]) => file);
  expect([...refused].sort()).toEqual(Object.keys(CROSSINGS).sort());
  expect(stdout.match(/noImportCycles/g)).toHaveLength(2);
});
