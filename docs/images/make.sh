#!/bin/sh
# Makes the README's screenshots again, from matches that bots play with fixed seeds.
# Needs Xvfb with Mesa, xdotool, ImageMagick and pngquant.
set -eu
cd "$(dirname "$0")/../.."
if [ "${1-}" != --on-screen ]; then
    [ -n "${INSTEP-}" ] || cargo build
    exec xvfb-run --auto-servernum --server-args='-screen 0 1280x720x24 -noreset' \
        sh docs/images/make.sh --on-screen
fi

instep=${INSTEP:-target/debug/instep}
INSTEP_HOME=$(mktemp -d)
export INSTEP_HOME
trap 'rm -r "$INSTEP_HOME"' EXIT
unset WAYLAND_DISPLAY

# view FILE [OPTIONS]: opens the window, and gives it time to get there.
view() {
    "$instep" replay view "$@" &
    window=$!
    xdotool search --sync --onlyvisible --name '^instep$' mousemove 640 10 sleep 6
}

# save NAME: photographs the window and closes it.
save() {
    import -window root png:- | pngquant --strip --nofs 128 >"docs/images/$1.png"
    kill "$window"
    wait "$window"
}

"$instep" demo --game defense --seed 1 --record "$INSTEP_HOME/defense.replay"
view "$INSTEP_HOME/defense.replay" --tick 20000
xdotool mousemove 595 380 sleep 1 # Shows a unit's card.
save defense

"$instep" demo --game tactics --seed 1 --record "$INSTEP_HOME/tactics.replay"
view "$INSTEP_HOME/tactics.replay" --tick 2400
save tactics

# A desync makes the demo exit with 1.
"$instep" demo --game tactics --seed 1 --inject-desync 2400 --max-ticks 2600 \
    --report-dir "$INSTEP_HOME/desync" || [ $? = 1 ]
view "$INSTEP_HOME"/desync/*
xdotool mousemove 440 444 sleep 0.5 click 1 sleep 0.5 mousemove 640 10 sleep 1 # All fields.
save desync
