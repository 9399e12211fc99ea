/** By how a file's bytes begin, read as Latin-1. Its name can lie. */
const SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^\x89PNG\r\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a.{0,11}[^\t\n\r -~]/s, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^%PDF-\d\.\d\s*[\r\n%]/, 'application/pdf'],
];

/** The type of an image or PDF that a model may be able to take. */
export function mediaTypeOf(bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 20));
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}
