import { type BuildOptions, build } from 'esbuild';

const isForDebugging = process.argv.includes('--debug');
const common: BuildOptions = {
  bundle: true,
  minify: !isForDebugging,
  sourcemap: isForDebugging,
  logLevel: 'warning',
};

await Promise.all([
  build({
    ...common,
    entryPoints: { extension: 'src/extension.ts', keeper: 'src/sources/opencode/keeper/main.ts' },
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
