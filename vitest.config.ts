import { defineConfig } from 'vitest/config';

const realPrograms = { testTimeout: 90_000, hookTimeout: 120_000 };

const suite = (name: string, options = {}) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    testTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    ...options,
  },
});

export default defineConfig({
  test: {
    // Each file starts real programs, and more at once would only slow each other down.
    maxWorkers: 2,
    projects: [
      suite('unit'),
      suite('fuzz'),
      suite('hrack'),
      suite('engine'),
      suite('opencode', realPrograms),
      suite('browser', realPrograms),
      suite('field', realPrograms),
    ],
  },
});
