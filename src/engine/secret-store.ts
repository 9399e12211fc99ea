import PQueue from 'p-queue';
import * as z from 'zod/mini';
import { WebhookTarget } from '../model/webhook.ts';
import { homePaths } from '../platform/home.ts';
import { readChecked, writePrivate } from '../platform/json.ts';

const Saved = z.object({
  version: z.literal(1),
  /** Null once the user has chosen to have none. */
  webhook: z.optional(z.nullable(WebhookTarget)),
  /** By URL, so that one server's password never goes to another. */
  serverPasswords: z.record(z.string(), z.string()),
});
type Saved = z.infer<typeof Saved>;

/** The secrets that the engine needs while no editor is open, in a file that only the user can read. */
export class SecretStore {
  readonly #writes = new PQueue({ concurrency: 1 });

  private constructor(
    private readonly file: string,
    private saved: Saved,
  ) {}

  static async open(home: string): Promise<SecretStore> {
    const file = homePaths(home).secrets;
    return new SecretStore(file, (await readChecked(file, Saved)) ?? { version: 1, serverPasswords: {} });
  }

  get webhook(): Saved['webhook'] {
    return this.saved.webhook;
  }

  passwordFor(url: string): string | undefined {
    return this.saved.serverPasswords[url];
  }

  setWebhook(webhook: WebhookTarget | null): Promise<void> {
    return this.#update({ webhook });
  }

  setPassword(url: string, password: string | undefined): Promise<void> {
    const others = Object.entries(this.saved.serverPasswords).filter(([each]) => each !== url);
    return this.#update({
      serverPasswords: Object.fromEntries(password ? [...others, [url, password]] : others),
    });
  }

  #update(changes: Partial<Saved>): Promise<void> {
    this.saved = { ...this.saved, ...changes };
    return this.#writes.add(() => writePrivate(this.file, this.saved, { fsync: true }));
  }
}
