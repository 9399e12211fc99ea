export const authorization = (password: string | undefined): Record<string, string> =>
  password ? { authorization: `Basic ${Buffer.from(`opencode:${password}`).toString('base64')}` } : {};
