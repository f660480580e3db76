name: CI
on:
  push: { branches: [main] }
  pull_request:
permissions: { contents: read }

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 26, cache: npm }
      - run: npm ci --ignore-scripts
      - run: npm run check
      - run: npm run package
      - run: npm run test:unit
      - run: npm run test:install
      # These suites write their stages for `sh`.
      - if: runner.os != 'Windows'
        run: npm run test:cli
      - if: runner.os == 'macOS'
        run: npm run test:editor
      - if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum npm run test:editor
      # The agent CLIs run in a network namespace, which only Linux has.
      - if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          npm run test:agents
