# What the scripts beside this one share. Every process runs in a network namespace made here,
# and none of those has a route to the machine or beyond.

set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
instep=${INSTEP:-$root/target/release/instep}
game=${GAME:-defense}
work=$(mktemp -d)
prefix=instep$$
spaces=()
declare -A pid

fail() {
    echo "FAILED: $*" >&2
    tail -n 12 "$work"/*.out "$work"/*.err >&2 2>/dev/null || true
    exit 1
}

clean_up() {
    for space in "${spaces[@]}"; do
        ip netns pids "$prefix-$space" | xargs -r kill -9 2>/dev/null || true
        ip netns del "$prefix-$space"
    done
    rm -rf "$work"
}
trap clean_up EXIT

[ "$(id -u)" = 0 ] || fail "making network namespaces needs root"
[ -x "$instep" ] || fail "there is no $instep: build it, or name it in INSTEP"
command -v nft >/dev/null || fail "nft is missing: install nftables"

# inside SPACE COMMAND...
inside() { ip netns exec "$prefix-$1" "${@:2}"; }

# space NAME
space() {
    ip netns add "$prefix-$1"
    spaces+=("$1")
    inside "$1" ip link set lo up
}

# switch SPACE ADDRESS/BITS: a bridge named lan.
switch() {
    inside "$1" ip link add lan type bridge
    inside "$1" ip address add "$2" dev lan
    inside "$1" ip link set lan up
}

# plug SPACE ADDRESS/BITS SWITCH: an interface named up0, on the bridge of SWITCH.
plug() {
    inside "$1" ip link add up0 type veth peer name "to-$1" netns "$prefix-$3"
    inside "$1" ip address add "$2" dev up0
    inside "$1" ip link set up0 up
    inside "$3" ip link set "to-$1" master lan up
}

now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }

# run RUN SPACE ARGUMENTS...: a process, whose events go to RUN.out with the time in front.
run() {
    : >"$work/$1.out"
    INSTEP_HOME=$work/home-$2 ip netns exec "$prefix-$2" "$instep" "${@:3}" --json --stats \
        2>"$work/$1.err" > >(while read -r line; do
            echo "$((${EPOCHREALTIME/./} / 1000)) $line"
        done >>"$work/$1.out") &
    pid[$1]=$!
}

# play RUN SPACE ARGUMENTS...: the same for a bot.
play() { run "$@" --bot; }

# await RUN EVENT [COUNT]: waits for that event, or for the COUNTth of them, and prints it.
await() {
    local deadline=$((SECONDS + 90))
    until grep "\"event\":\"$2\"" "$work/$1.out" | sed -n "${3:-1}p" | grep .; do
        [ $SECONDS -lt $deadline ] || fail "$1 never reported $2"
        ! grep -q '"event":"error"' "$work/$1.out" || fail "$1 gave up"
        sleep 0.1
    done
}

# since TIME: how long after it the event in the input came.
since() { read -r time _ && echo "$((time - $1)) ms"; }

# field KEY: its last value in each line of the input.
field() { sed -E "s/.*\"$1\":\"?([^\",}]*).*/\1/"; }

# agree RUN...: all finish with one hash and status 0, and their replays verify to it.
agree() {
    local hash run replay
    hash=$(await "$1" finished | field hash)
    for run; do
        [ "$(await "$run" finished | field hash)" = "$hash" ] || fail "$run has another hash"
        wait "${pid[$run]}" || fail "$run ended with status $?"
        replay=$(await "$run" saved | field file)
        [ "$("$instep" replay verify "$replay" --json | field hash)" = "$hash" ] ||
            fail "the replay of $run does not verify"
    done
    echo "  one hash for $*: ${hash:0:16}"
}
