import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { noticesFor } from './notices.ts';

const isForDebugging = process.argv.includes('--debug');
const common = {
  bundle: true,
  minify: !isForDebugging,
  sourcemap: isForDebugging,
  metafile: true,
  charset: 'utf8',
  logLevel: 'warning',
} as const;

const results = await Promise.all([
  build({
    ...common,
    entryPoints: {
      extension: 'src/extension.ts',
      keeper: 'src/sources/opencode/keeper/main.ts',
      install: 'src/install.ts',
    },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    platform: 'node',
    format: 'cjs',
    target: 'node22',
    external: ['vscode'],
  }),
  build({
    ...common,
    entryPoints: [
      { in: 'src/webview/main.tsx', out: 'webview' },
      { in: 'src/webview/styles/index.css', out: 'webview' },
    ],
    outdir: 'media',
    format: 'iife',
    target: 'chrome134',
  }),
]);

writeFileSync('dist/third-party-notices.txt', noticesFor(results.map(({ metafile }) => metafile)));
