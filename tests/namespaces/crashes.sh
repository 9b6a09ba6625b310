#!/usr/bin/env bash
# Three hosts that each lose LOSS percent (5) of the packets sent to them, over quinn.
# The host is killed; then, in a second match, a guest is killed and started again.
# Fails unless all who finish have one hash, and prints how long each recovery took.

source "$(dirname "$0")/common.sh"
loss=${LOSS:-5}

space net
switch net 198.51.100.1/24
for n in 1 2 3; do
    space "p$n"
    plug "p$n" "198.51.100.1$n/24" net
    inside "p$n" nft -f - <<RULES
table inet lossy {
    chain input {
        type filter hook input priority 0
        meta l4proto udp numgen random mod 100 < $loss counter drop
    }
}
RULES
done

# gather MATCH: starts three players, and returns when they have played for two seconds.
gather() {
    play "$1-host" p1 host --game "$game" --players 3 --seed 1 --max-ticks "${TICKS:-900}"
    ticket=$(await "$1-host" ticket | field ticket)
    play "$1-ann" p2 join "$ticket" --name ann
    play "$1-bob" p3 join "$ticket" --name bob
    for player in host ann bob; do await "$1-$player" started >/dev/null; done
    sleep 2
}

# crash RUN
crash() {
    crashed=$(now_ms)
    kill -9 "${pid[$1]}"
    wait "${pid[$1]}" 2>/dev/null || true
}

echo "kill -9 the host, at $loss% loss:"
gather a
crash a-host
for player in ann bob; do
    echo "  $player plays on after $(await "a-$player" left | since "$crashed")"
done
agree a-ann a-bob

echo "kill -9 a guest and start it again, at $loss% loss:"
gather b
seat=$(await b-bob started | field seat)
previous=b-bob
for life in at-once once-missed; do
    missed=$(grep -c '"event":"left"' "$work/b-host.out" || true)
    crash $previous
    [ $life = at-once ] || await b-host left $((missed + 1)) >/dev/null
    restarted=$(now_ms)
    play b-$life p3 join "$ticket" --name bob
    echo "  started $life: seated after $(await b-$life started | since "$restarted")"
    [ "$(await b-$life started | field seat)" = "$seat" ] || fail "bob has another seat"
    previous=b-$life
    sleep 1
done
agree b-host b-ann $previous

dropped=$(inside p2 nft list ruleset | sed -nE 's/.*counter packets ([0-9]+).*/\1/p')
[ "$loss" = 0 ] || [ "$dropped" -gt 0 ] || fail "no packet was lost"
echo "ann's kernel dropped $dropped packets"
