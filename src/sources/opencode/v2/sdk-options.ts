/** Every call names its folder, as the server would otherwise mean its own. */
export const at = (directory: string) => ({ location: { directory } });

export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof Error && /NotFoundError$|^FormAlreadySettledError$/.test(error.name))) throw error;
}
