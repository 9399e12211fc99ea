name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # With a screen, the in-editor suite runs on desktop VS Code.
      - if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum npm test
      - if: runner.os == 'Linux'
        run: npm run test:field
      # The other suites need code-server and Unix process tools.
      - if: runner.os != 'Linux'
        run: npm run test:editor
