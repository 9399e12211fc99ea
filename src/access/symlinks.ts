import { readdir, realpath } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { isInside } from '../common/paths.ts';
import { isGuarded, type Policy } from './level-rules.ts';

/** Those nearest the top are searched. */
const MAX_FOLDERS = 10_000;
/** Each link takes four rules, and a one-shot run passes its rules on a command line. */
const MAX_LINKS = 100;
/** A turn waits this long for a new search. After that it uses the links that the previous search found. */
const PATIENCE_MS = 25;
const GIT_OR_PACKAGE = /[\\/](?:\.git|node_modules[\\/](?:@[^\\/]+[\\/])?[^@\\/]+)$/;

const lastFound = new LRUCache<string, string[]>({ max: 100 });
const underWay = new Map<string, Promise<string[]>>();

/** OpenCode goes by how a path is spelled, so a policy has to name the links that lead elsewhere. */
export async function withLinks(reading: Promise<Policy>, folder: string): Promise<Policy> {
  const [policy, links] = await Promise.all([reading, linksIn(folder)]);
  const spelled = links.map((link) => relative(policy.root, join(folder, link)).replaceAll(sep, '/'));
  return { ...policy, links: spelled };
}

function linksIn(folder: string): Promise<string[]> {
  const search =
    underWay.get(folder) ??
    findLinks(folder).then((found) => {
      underWay.delete(folder);
      lastFound.set(folder, found);
      return found;
    });
  underWay.set(folder, search);
  const last = lastFound.get(folder);
  return last ? Promise.race([search, sleep(PATIENCE_MS, last, { ref: false })]) : search;
}

async function findLinks(top: string): Promise<string[]> {
  const folders = [top];
  const links: string[] = [];
  for (const folder of folders.values().take(MAX_FOLDERS)) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !GIT_OR_PACKAGE.test(path)) folders.push(path);
      if (entry.isSymbolicLink() && (await leadsElsewhere(top, path))) links.push(relative(top, path));
    }
  }
  return fewer(links.sort());
}

/** Writing to a link whose target is missing would make that target, wherever it is. */
async function leadsElsewhere(top: string, link: string): Promise<boolean> {
  const target = await realpath(link).catch(() => undefined);
  if (!target || !isInside(top, target)) return true;
  const inside = relative(top, target);
  return isGuarded(inside) || isGuarded(`${inside}/`);
}

/** Too many links are stood in for by the folders that hold them, the deepest first. */
function fewer(links: string[]): string[] {
  if (links.length <= MAX_LINKS) return links;
  const paths = links.map((link) => link.split(sep));
  const deepest = paths.reduce((most, { length }) => Math.max(most, length), 0);
  return fewer([...new Set(paths.map((path) => path.slice(0, deepest - 1).join(sep)))]);
}
