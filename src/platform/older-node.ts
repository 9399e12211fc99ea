/** To be awaited before any other module of a process loads. */
export async function supportOlderNode(): Promise<void> {
  if (!('withResolvers' in Promise)) await import('./polyfills.ts');
}
