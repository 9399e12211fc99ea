import { setLocale } from '../common/l10n.ts';

setLocale(
  document.documentElement.lang,
  JSON.parse(document.getElementById('translations')?.textContent ?? '{}'),
);
