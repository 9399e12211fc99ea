import { stat } from 'node:fs/promises';
import * as z from 'zod/mini';
import { UserError } from '../../../common/errors.ts';
import { t } from '../../../common/l10n.ts';
import { diagnostic } from '../diagnostic.ts';

const MOST_MISTAKES = 5;

/** How the 1.x client wraps the server's refusal to load a configuration file. */
const ConfigErrorBody = z.object({
  cause: z.object({
    body: z.object({
      name: z.string().check(z.regex(/^Config\w+Error$/)),
      data: z.object({
        path: z.string(),
        message: z.optional(z.string()),
        issues: z.optional(z.array(z.object({ message: z.string(), path: z.array(z.string()) }))),
        suggestion: z.optional(z.string()),
      }),
    }),
  }),
});

export class ConfigError extends UserError {
  readonly #file: string;

  constructor(file: string, mistakes: string) {
    super(t`OpenCode cannot load its configuration file ${file}: ${mistakes}`, 'show-log');
    this.#file = file;
  }

  /** Whether the user has changed or removed the file since then. */
  async isFileNewerThan(time: number): Promise<boolean> {
    const stats = await stat(this.#file).catch(() => undefined);
    return !stats || stats.ctimeMs > time;
  }
}

/** The file, and the place or key of each mistake in it. Undefined for any other error. */
export function configErrorOf(error: unknown): ConfigError | undefined {
  const body = ConfigErrorBody.safeParse(error).data?.cause.body;
  if (!body) return undefined;
  const { path, message = '', issues = [], suggestion } = body.data;
  const mistakes = new Set([
    ...diagnostic(message).split('\n'),
    ...issues.map((issue) => `${diagnostic(`↳ ${issue.message}`).slice(2)} at ${issue.path.join('.')}`),
    suggestion ? t`The folder should be named ${suggestion}` : '',
  ]);
  const listed = [...mistakes].map((each) => each.trim()).filter(Boolean);
  const first = listed.slice(0, MOST_MISTAKES).join('; ') || body.name;
  return new ConfigError(path, listed.length > MOST_MISTAKES ? `${first}; …` : first);
}
