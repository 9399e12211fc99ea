import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { build, type Metafile, transform } from 'esbuild';
import { noticesFor } from './notices.ts';

const isForDebugging = process.argv.includes('--debug');
const output = { minify: !isForDebugging, sourcemap: isForDebugging && 'inline', charset: 'utf8' } as const;
const common = { ...output, bundle: true, metafile: true, logLevel: 'warning' } as const;
const forNode = {
  ...common,
  platform: 'node',
  target: 'node22',
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
} as const;

/**
 * Activation reads only the code that it runs, so the rest goes into chunks. esbuild splits only
 * ES modules, and the editor starts CommonJS sooner, so each chunk is converted afterwards.
 */
async function buildExtension(): Promise<{ metafile: Metafile }> {
  const result = await build({
    ...forNode,
    entryPoints: ['src/extension.ts'],
    external: ['vscode'],
    format: 'esm',
    splitting: true,
    chunkNames: 'chunks/[hash]',
    write: false,
  });
  mkdirSync('dist/chunks', { recursive: true });
  for (const { path, text } of result.outputFiles) {
    const toCommonJs = { format: 'cjs', platform: 'node', supported: { 'dynamic-import': false } } as const;
    writeFileSync(path, (await transform(text, { ...output, ...toCommonJs })).code);
  }
  return result;
}

rmSync('dist', { recursive: true, force: true });
const results = await Promise.all([
  buildExtension(),
  build({
    ...forNode,
    entryPoints: { keeper: 'src/sources/opencode/keeper/main.ts', install: 'src/install.ts' },
  }),
  build({
    ...common,
    entryPoints: [
      { in: 'src/webview/main.tsx', out: 'webview' },
      { in: 'src/webview/styles/index.css', out: 'webview' },
    ],
    outdir: 'media',
    target: 'chrome134',
  }),
]);

writeFileSync('dist/third-party-notices.txt', noticesFor(results.map(({ metafile }) => metafile)));
