name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    # This runner has Docker and Chrome. No test needs a secret.
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The package's tests use the oldest Node on the PATH that it supports.
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      # It fetches the packages that the tests' mirror of conda-forge serves.
      - uses: mamba-org/setup-micromamba@v2
      - run: npm test
      - name: Show the Worker's log
        if: failure()
        run: tail -n 500 .wrangler/e2e.log
