// Runs before anything is installed, on whatever Node the machine has, so it is plain JavaScript.
import { execSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';

const installed = 'node_modules/.package-lock.json';
const isStale = !existsSync(installed) || statSync(installed).mtimeMs < statSync('package-lock.json').mtimeMs;
// The `node` package gets the project's Node 22 in an install script.
const hasOwnNode = ['node', 'node.exe'].some((name) => existsSync(`node_modules/node/bin/${name}`));

if (isStale || !hasOwnNode) execSync('npm ci --include=dev --ignore-scripts=false', { stdio: 'inherit' });
