name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: test
            run: .ci/run
            minutes: 45
          - name: race
            run: make race
            minutes: 20
          - name: extended
            run: .ci/install extended && make extended
            minutes: 120 # One test compiles the host for six systems.
    runs-on: ubuntu-latest
    timeout-minutes: ${{ matrix.minutes }}
    # Debian, because Ubuntu has Chromium only as a snap. Some tests make network namespaces.
    container:
      image: golang:1.26-bookworm
      options: --init --privileged --shm-size 1g
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # An extended test builds an older version.
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v3
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ${{ matrix.run }}

  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: go run golang.org/x/vuln/cmd/govulncheck@latest ./...
      - run: npm audit --omit=dev
