import { build } from 'rolldown';

/** Makes one CommonJS file of an entry, for a process or an editor that cannot run TypeScript. */
export async function bundle(input: string, file: string): Promise<void> {
  await build({
    input,
    platform: 'node',
    external: ['vscode', 'mocha'],
    output: { file, format: 'cjs', codeSplitting: false },
  });
}
