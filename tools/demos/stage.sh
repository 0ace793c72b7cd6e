#!/usr/bin/env bash
# What every story needs: a scratch folder, programs that end with it, and checks.

stage=$(mktemp -d "${TMPDIR:-/tmp}/headroom-demo-XXXXXX")
# Keeps this story's emulator from counting the jobs of another.
export HEADROOM_RIG=$stage
unset HEADROOM_JOB
declare -A pid_of=()
started=()

# Last first, so that jobs end while their node agents are still there to clear up.
strike_stage() {
    local index pid
    trap '' INT TERM HUP PIPE
    for ((index = ${#started[@]} - 1; index >= 0; index--)); do
        pid=${pid_of[${started[index]}]:-}
        if [[ -n $pid ]]; then
            kill "$pid" || true
            wait "$pid" || true
        fi
    done 2>/dev/null
    rm -rf "$stage"
}
trap strike_stage EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM

chapter() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }
narrate() { printf '%s\n' "$@"; }

# Prints a command and its output.
show() {
    printf '\n$ %s\n' "$*"
    "$@"
    echo
}

fail() {
    echo "FAILED: $1" >&2
    tail -n 15 "$stage"/*.log >&2
    exit 1
}

# start NAME COMMAND...: in the background, out of Ctrl-C's reach, but never outliving the story.
start() {
    touch "$stage/$1.log"
    setsid setpriv --pdeathsig TERM "${@:2}" <"${input:-/dev/null}" >>"$stage/$1.log" 2>&1 &
    pid_of[$1]=$!
    started+=("$1")
}

has_ended() { ! kill -0 "${pid_of[$1]}" 2>/dev/null; }

# finish NAME: it must end by itself, with status 0.
finish() {
    await "$1 ends" has_ended "$1"
    local pid=${pid_of[$1]}
    unset "pid_of[$1]"
    wait "$pid" || fail "$1 ended with status $?"
}

# await WHAT COMMAND...: waits for the command to succeed.
await() {
    local deadline=$((SECONDS + 40))
    until "${@:2}" >/dev/null 2>&1; do
        if ((SECONDS > deadline)); then fail "$1"; fi
        sleep 0.1
    done
}

# The same, and says so.
expect() {
    await "$@"
    echo "  ok: $1"
}

# It must hold now.
confirm() {
    "${@:2}" >/dev/null || fail "$1"
    echo "  ok: $1"
}

# logged NAME TEXT: waits for NAME to log TEXT, and prints the rest of that message.
logged() {
    await "$1 logs \"$2\"" grep -F "$2" "$stage/$1.log"
    sed -n "s/\"\$//; s/.*$2//p" "$stage/$1.log" | head -n 1
}

# holds FILTER COMMAND...: whether a jq filter is true of the command's JSON.
holds() { [[ $("${@:2}" --json | jq "$1") == true ]]; }
