#!/usr/bin/env bash
# Four players, whose host has an uplink of RATE (256kbit) with a buffer of 1 s. Then six spectators
# come at once. Fails if a player's delay rises by more than a tick, or a spectator is sent more
# than 8 kbit/s once it has caught up. The bots' inputs are idle on nearly every tick.

source "$(dirname "$0")/common.sh"
rate=${RATE:-256kbit}
players=(host ann bob cy)
spectators=(s1 s2 s3 s4 s5 s6)
seconds=10

space net
switch net 198.51.100.1/24
n=10
for name in "${players[@]}" "${spectators[@]}"; do
    space "$name"
    plug "$name" "198.51.100.$((n += 1))/24" net
    inside "$name" nft -f - <<RULES
table ip traffic {
    counter received {}
    chain input { type filter hook input priority 0; meta l4proto udp counter name received; }
}
RULES
done
inside host tc qdisc add dev up0 root tbf rate "$rate" burst 1300 latency 1s

# received SPACE: the IP bytes that it has got since the last call.
received() { inside "$1" nft reset counter traffic received | awk '/packets/ { print $4 }'; }

# longest_delay RUN FROM TO: the longest input delay that it reported between those times.
longest_delay() {
    awk -v from="$2" -v to="$3" '$1 >= from && $1 <= to && /"event":"stats"/' "$work/$1.out" |
        sed -E 's/"peers":\[.*\]//' | field delay | sort -n | tail -n 1 | grep . ||
        fail "$1 reported no delay"
}

play host host host --game "$game" --players 4 --seed 1 --max-ticks "${TICKS:-2400}"
ticket=$(await host ticket | field ticket)
for name in "${players[@]:1}"; do play "$name" "$name" join "$ticket" --name "$name"; done
for name in "${players[@]}"; do await "$name" started >/dev/null; done
sleep 10
settled=$(now_ms)
sleep 5

came=$(now_ms)
for name in "${spectators[@]}"; do run "$name" "$name" join "$ticket" --spectate; done
for name in "${spectators[@]}"; do
    echo "$name watches after $(await "$name" started | since "$came")"
done
sleep 8
for name in "${spectators[@]}"; do received "$name" >/dev/null; done
began=$(now_ms)
sleep $seconds

faults=()
for name in "${spectators[@]}"; do
    bits=$(($(received "$name") * 8000 / ($(now_ms) - began)))
    echo "$name is sent $bits bit/s"
    [ "$bits" -le 8000 ] || faults+=("$name costs too much.")
done
for name in "${players[@]}"; do
    before=$(longest_delay "$name" "$settled" "$came")
    after=$(longest_delay "$name" "$came" "$(now_ms)")
    echo "$name has a delay of $before ticks, and at most $after with the spectators"
    [ "$after" -le $((before + 1)) ] || faults+=("The delay of $name rose.")
done
agree "${players[@]}" "${spectators[@]}"
[ ${#faults[@]} = 0 ] || fail "${faults[*]}"
