import * as z from 'zod/mini';
import { t } from '../common/l10n.ts';

/** A secret, because the URL is all that it takes to post. */
export const WebhookTarget = z.object({
  version: z.literal(1),
  format: z.enum(['discord', 'slack', 'json']),
  url: z.string(),
});
export type WebhookTarget = z.infer<typeof WebhookTarget>;

export function faultOfUrl(text: string): string | undefined {
  const url = URL.parse(text);
  const isLocal = url?.protocol === 'http:' && ['localhost', '127.0.0.1', '[::1]'].includes(url.hostname);
  if (url?.protocol !== 'https:' && !isLocal) return t`The URL must begin with https://.`;
  return url.username || url.password ? t`The URL cannot hold a user name or password.` : undefined;
}
