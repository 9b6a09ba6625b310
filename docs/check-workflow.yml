# Copy this to .github/workflows/determinism.yml, and set PROGRAM to your binary's name.
name: Determinism

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  PROGRAM: instep

jobs:
  check:
    name: Shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/4
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2

      - name: Build without the window, in release and in debug
        run: |
          cargo build --locked --no-default-features --release
          cargo build --locked --no-default-features

      - name: Look for nondeterminism
        run: >-
          "target/release/$PROGRAM" check --seeds 0..64 --shard "$SHARD"
          --against "target/debug/$PROGRAM"
          --junit findings/check.xml --report-dir findings

      - name: Verify the golden replays
        run: >-
          "target/release/$PROGRAM" replay verify tests --shard "$SHARD"

      - name: Play on a faulty network
        run: >-
          "target/release/$PROGRAM" soak --seeds 0..64 --shard "$SHARD"

      - name: Keep the results and the shrunk replays
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: findings-${{ matrix.shard }}
          path: findings
