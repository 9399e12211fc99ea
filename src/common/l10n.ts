/** A bundle in the editor's own format: English text, with `{0}` for each value, to its translation. */
type Bundle = Readonly<Record<string, string>>;

let bundle: Bundle = {};
export let language = 'en';

/** To be called before any other module loads, since their constants are translated too. */
export function setLocale(newLanguage: string, translations: Bundle): void {
  language = newLanguage;
  bundle = translations;
}

/** Marks text that the user reads. It does what `vscode.l10n.t` does, for code that cannot import the editor. */
export function t(pieces: TemplateStringsArray, ...values: unknown[]): string {
  const english = pieces.reduce((text, piece, index) => `${text}{${index - 1}}${piece}`);
  return (bundle[english] ?? english).replace(/\{(\d)\}/g, (_, index) => `${values[index]}`);
}
