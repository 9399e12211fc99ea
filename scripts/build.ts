import { rmSync, writeFileSync } from 'node:fs';
import { bundle as bundleStyles } from 'lightningcss';
import { build, type OutputOptions } from 'rolldown';
import { noticesFor } from './notices.ts';

const isForDebugging = process.argv.includes('--debug');
const output: OutputOptions = {
  minify: !isForDebugging,
  sourcemap: isForDebugging && 'inline',
  comments: false,
};

/** The entry holds what activation runs, in one file. Each `import()` becomes a chunk that is read on first use. */
const forNode = (name: string, entry: string) =>
  build({
    input: { [name]: entry },
    platform: 'node',
    external: ['vscode'],
    preserveEntrySignatures: 'allow-extension',
    output: {
      ...output,
      format: 'cjs',
      dynamicImportInCjs: false,
      dir: 'dist',
      entryFileNames: '[name].cjs',
      chunkFileNames: `chunks/${name}/[name].cjs`,
    },
  });

rmSync('dist', { recursive: true, force: true });
const bundles = await Promise.all([
  forNode('extension', 'src/extension.ts'),
  forNode('engine', 'src/engine/main.ts'),
  forNode('cli', 'src/cli/main.ts'),
  forNode('install', 'src/cli/install.ts'),
  build({ input: 'src/webview/main.tsx', output: { ...output, format: 'iife', file: 'media/webview.js' } }),
]);

const styles = bundleStyles({ filename: 'src/webview/styles/index.css', minify: !isForDebugging });
writeFileSync('media/webview.css', styles.code);
writeFileSync('dist/build.json', JSON.stringify({ builtAt: Date.now() }));
writeFileSync('dist/third-party-notices.txt', noticesFor(bundles));
