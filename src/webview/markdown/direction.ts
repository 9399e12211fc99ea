const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const CODE_OR_WORD = /`[^`\n]*`|https?:\S*|(\p{L}[\p{L}\p{M}]*)/gu;
const SAMPLE = 1000;

/** By its first word, as a browser would, or by most of them: a Hebrew sentence often begins with a Latin name. */
export function directionOf(markdown: string): 'ltr' | 'rtl' {
  const sample = markdown.slice(0, SAMPLE);
  if (!RIGHT_TO_LEFT.test(sample)) return 'ltr';
  const words = [...sample.matchAll(CODE_OR_WORD)].flatMap(([, word]) =>
    word ? RIGHT_TO_LEFT.test(word) : [],
  );
  return words[0] || words.filter(Boolean).length * 2 > words.length ? 'rtl' : 'ltr';
}
