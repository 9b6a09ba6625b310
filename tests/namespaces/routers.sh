#!/usr/bin/env bash
# Two players behind separate NATs, with an iroh relay between them. They play over quinn through
# a forwarded port, and over iroh: with a punched hole, with UDP cut during play, and with no UDP
# at all. Fails unless each match has one hash, takes the path that it should, and drops nobody.
#
# Needs instep built with `--features iroh`, openssl, and iroh-relay in PATH or in IROH_RELAY.

source "$(dirname "$0")/common.sh"
relay=${IROH_RELAY:-iroh-relay}
relay_ip=198.51.100.1
command -v "$relay" >/dev/null || fail "there is no $relay: see docs/transports.md"

space net
switch net $relay_ip/24
for n in 1 2; do
    space "router$n"
    plug "router$n" "198.51.100.1$n/24" net
    switch "router$n" "10.0.$n.1/24"
    inside "router$n" sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
    space "home$n"
    plug "home$n" "10.0.$n.2/24" "router$n"
    inside "home$n" ip route add default via "10.0.$n.1"
done

# router N [PORT-FORWARD]: lets in only answers, and counts what it lets out.
router() {
    inside "router$1" nft -f - <<RULES
flush ruleset
table ip router {
    counter direct {}
    counter relayed {}
    chain input { type filter hook input priority 0; iifname up0 drop; }
    chain forward {
        type filter hook forward priority 0
        iifname up0 ct state new ct status & dnat == 0 drop
        oifname up0 ip daddr $relay_ip counter name relayed
        oifname up0 ip daddr != $relay_ip counter name direct
    }
    chain in { type nat hook prerouting priority -100; ${2:+$2;} }
    chain out { type nat hook postrouting priority 100; oifname up0 masquerade; }
}
RULES
}

start_relay() {
    local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1)
    "${new[@]}" -subj /CN=authority -keyout "$work/ca.key" -out "$work/ca.pem" 2>/dev/null
    "${new[@]}" -subj /CN=relay -keyout "$work/relay.key" -out "$work/relay.pem" \
        -CA "$work/ca.pem" -CAkey "$work/ca.key" \
        -addext "subjectAltName=IP:$relay_ip" -addext basicConstraints=CA:FALSE 2>/dev/null
    export INSTEP_RELAY_CA=$work/ca.pem
    cat >"$work/relay.toml" <<CONFIG
http_bind_addr = "$relay_ip:80"
enable_quic_addr_discovery = true
enable_metrics = false
[tls]
cert_mode = "Manual"
manual_cert_path = "$work/relay.pem"
manual_key_path = "$work/relay.key"
CONFIG
    ip netns exec "$prefix-net" "$relay" --config-path "$work/relay.toml" >"$work/relay.err" 2>&1 &
    disown
    for _ in $(seq 100); do
        inside net ss -ltn | grep -q :443 && return
        sleep 0.1
    done
    fail "the relay did not start"
}

# sent COUNTER: "PACKETS BYTES" that the guest's router has let out since the last call.
sent() { inside router2 nft reset counter router "$1" | awk '/packets/ { print $2, $4 }'; }

# match NAME PATH HOST-ARGUMENTS...: PATH is the counter that most bytes must pass, once the
# command in MEANWHILE has run.
match() {
    local began seconds=8
    echo "$1:"
    play "$1-host" home1 host --game "$game" --players 2 --seed 1 --max-ticks "${TICKS:-960}" "${@:3}"
    ticket=$(await "$1-host" ticket | field ticket)
    began=$(now_ms)
    play "$1-guest" home2 join "$ticket"
    await "$1-guest" started | { read -r time _ && echo "  joined in $((time - began)) ms"; }
    sleep 3
    ${MEANWHILE:-true}
    sent direct >/dev/null && sent relayed >/dev/null
    sleep $seconds
    local -A packets bytes
    for path in direct relayed; do
        read -r "packets[$path]" "bytes[$path]" < <(sent $path)
        echo "  $path: $((bytes[$path] / seconds)) bytes and $((packets[$path] / seconds)) packets a second"
    done
    local stats=$(grep '"event":"stats"' "$work/$1-guest.out" | tail -n 1)
    echo "  round trip: $(printf %.1f "$(field round_trip_ms <<<"$stats")") ms"
    [ $((bytes[$2] * 5)) -gt $(((bytes[direct] + bytes[relayed]) * 4)) ] || fail "$1 was not $2"
    agree "$1-host" "$1-guest"
    ! grep -q '"event":"left"' "$work/$1-host.out" || fail "$1 lost a player"
}

drop_udp() {
    for n in 1 2; do inside "router$n" nft insert rule router forward meta l4proto udp drop; done
}

start_relay
router 1 "iifname up0 udp dport 4000 dnat to 10.0.1.2" && router 2
match quinn direct --listen 4000 --advertise 198.51.100.11:4000
router 1 && router 2
match iroh-punched direct --relay "https://$relay_ip"
MEANWHILE=drop_udp match iroh-cut relayed --relay "https://$relay_ip"
router 1 && router 2 && drop_udp
match iroh-without-udp relayed --relay "https://$relay_ip"
