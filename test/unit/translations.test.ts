import { expect, it, onTestFinished } from 'vitest';
import chinese from '../../l10n/bundle.l10n.zh-cn.json' with { type: 'json' };
import manifest from '../../package.json' with { type: 'json' };
import englishManifest from '../../package.nls.json' with { type: 'json' };
import chineseManifest from '../../package.nls.zh-cn.json' with { type: 'json' };
import { setLocale, t } from '../../src/common/l10n.ts';
import { textsInSource } from './source-text.ts';

const texts = textsInSource();
const sorted = (items) => [...new Set(items)].sort();
/** What a translation has to carry over unchanged. */
const slotsIn = (text) => (text.match(/\{\d\}|\(command:[^)]+\)|#patchbay\.\w+#/g) ?? []).sort();

it('marks every sentence in the source for translation', () => {
  expect(texts.filter(({ isMarked }) => !isMarked).map(({ file, text }) => `${file}: ${text}`)).toEqual([]);
});

it('has Chinese for exactly the marked texts', () => {
  expect(sorted(Object.keys(chinese))).toEqual(sorted(texts.map(({ text }) => text)));
  for (const [english, translation] of Object.entries(chinese))
    expect(slotsIn(translation), english).toEqual(slotsIn(english));
});

it('has Chinese for all that the manifest shows', () => {
  const shown = [];
  JSON.stringify(manifest, (key, value) => {
    // The schema of the tool is read by a model.
    if (key === 'inputSchema') return undefined;
    if (/^(shortT|t)itle$|^(markdownD|userD|enumD|d)escriptions?$|^(displayName|contents)$/.test(key))
      shown.push(value);
    return value;
  });
  const used = JSON.stringify(manifest).match(/(?<="%)[\w.]+(?=%")/g);
  expect(shown.flat().filter((text) => !/^%.*%$|^Patchbay$/.test(text))).toEqual([]);
  expect(sorted(Object.keys(englishManifest))).toEqual(sorted(used));
  expect(sorted(Object.keys(chineseManifest))).toEqual(sorted(used));
  for (const key of used) expect(slotsIn(chineseManifest[key]), key).toEqual(slotsIn(englishManifest[key]));
});

it('puts values where the translation wants them, and leaves their own braces alone', () => {
  onTestFinished(() => setLocale('en', {}));
  setLocale('zh-cn', chinese);
  expect(t`There is no ${'{1}$&'} inside ${'b'}.`).toBe('b 中没有 {1}$&。');
});
