import { defineConfig } from 'vitest/config';

/** Suites that start real programs run one file at a time: each program wants a core to itself. */
const realPrograms = { testTimeout: 90_000, hookTimeout: 120_000, fileParallelism: false };

const suite = (name: string, options = {}) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    expect: { poll: { timeout: 30_000, interval: 20 } },
    ...options,
  },
});

export default defineConfig({
  test: {
    projects: [
      suite('unit'),
      suite('hrack', { testTimeout: 60_000 }),
      suite('opencode', realPrograms),
      suite('browser', realPrograms),
    ],
  },
});
