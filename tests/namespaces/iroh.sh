#!/usr/bin/env bash
# The tests of whom a peer on iroh contacts and answers, in a network that has only loopback.

set -euo pipefail
cd "$(dirname "$0")/../.."
tests=(cargo test --locked -p instep-net --features iroh --lib)
"${tests[@]}" --no-run
unshare --net --map-root-user sh -c 'ip link set lo up && "$@"' - "${tests[@]}" iroh:: -- --ignored
