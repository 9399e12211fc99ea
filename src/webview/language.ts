import { speak } from '../common/l10n.ts';

speak(
  document.documentElement.lang,
  JSON.parse(document.getElementById('translations')?.textContent ?? '{}'),
);
