import type { Env } from '../../platform/env.ts';
import { withoutConfigContents } from './error-output.ts';

const MAX_BYTES = 4096;
const GAP = '\n…\n';
const SECRET_NAME = /key|token|secret|passw|credential/i;
/** Shorter values are flags and numbers, and would blot out ordinary words. */
const SHORTEST_SECRET = 8;

const SECRETS = [
  // A key that cannot go into a header, as one with a stray character, may be quoted whole.
  /(?<=has invalid value: ).+/gs,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/gi,
  /(?<=(?:key|token|secret|password|authorization)["']? ?[:=] ?["']?)[^\s"',;&]{8,}/gi,
  /(?<=:\/\/)[^\s/@]+(?=@)/g,
  /\b(?:(?:sk|pk|xai|gsk|hf|gh[opsu]|github_pat|xox[abp])[-_]|AIza|AKIA|eyJ)[\w.-]{8,}/g,
];

/** A failure's text without keys, passwords or configuration, in at most 4 KB. Both of its ends are kept. */
export function diagnostic(text: string, env: Env = {}): string {
  const known = Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && value.length >= SHORTEST_SECRET ? value : [],
  );
  const clean = [...known, ...SECRETS].reduce<string>(
    (rest, secret) => rest.replaceAll(secret, '***'),
    withoutConfigContents(text),
  );
  const bytes = Buffer.from(clean.trim());
  if (bytes.length <= MAX_BYTES) return bytes.toString();
  const half = Math.floor((MAX_BYTES - Buffer.byteLength(GAP)) / 2);
  const ends = [bytes.subarray(0, half), bytes.subarray(-half)];
  return ends.map((end) => end.toString().replaceAll('\ufffd', '')).join(GAP);
}
