# Copy this to .github/workflows/determinism.yml in your game's repository.
# If your Cargo.toml has paths into ../instep, set the two INSTEP_ variables below.
name: Determinism

on:
  push:
    branches: [main, master]
  pull_request:

permissions:
  contents: read

env:
  # Where your checkout of instep is on GitHub, and which branch, tag or commit to build with.
  # A private repository also needs a secret called INSTEP_TOKEN that may read it.
  INSTEP_REPOSITORY: ${{ github.repository_owner }}/instep
  INSTEP_REF: main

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
    defaults:
      run:
        working-directory: game
    steps:
      - uses: actions/checkout@v4
        with:
          path: game

      - name: See whether the game needs ../instep
        id: paths
        run: |
          if git grep -qF '../instep/' -- '*Cargo.toml'; then echo 'beside=true' >> "$GITHUB_OUTPUT"; fi

      - name: Put instep beside the game
        if: steps.paths.outputs.beside
        uses: actions/checkout@v4
        with:
          repository: ${{ env.INSTEP_REPOSITORY }}
          ref: ${{ env.INSTEP_REF }}
          token: ${{ secrets.INSTEP_TOKEN || github.token }}
          path: instep

      # The window feature needs no system package here: it loads its libraries when a window opens.
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal
          rustup default stable

      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: game

      # With several programs, add --bin NAME to both builds.
      - name: Build in release and in debug, and find the program's name
        shell: bash
        run: |
          cargo build --no-default-features --release
          program=$(cargo build --no-default-features --message-format=json-render-diagnostics |
            jq -rs 'map(select(.executable)) | last | .target.name')
          echo "PROGRAM=$program" >> "$GITHUB_ENV"

      - name: Look for nondeterminism
        run: >-
          "target/release/$PROGRAM" check --seeds 0..64 --shard "$SHARD"
          --against "target/debug/$PROGRAM"
          --junit findings/check.xml --report-dir findings

      - name: Verify the golden replays
        run: >-
          "target/release/$PROGRAM" replay verify tests --shard "$SHARD"
          --junit findings/verify.xml

      - name: Play on a faulty network
        run: >-
          "target/release/$PROGRAM" soak --seeds 0..64 --shard "$SHARD"

      - name: Keep the results and the shrunk replays
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: findings-${{ matrix.shard }}
          path: game/findings
