#!/usr/bin/env bash
# Starts a log, a test beacon, an honest and a cheating casino and a monitor on this machine, plays some
# bets, and prints what to try. Everything lives in a temporary folder until Ctrl-C.
#
#   CHEAT=MODE   how the second casino cheats: see go run ./examples/casino --help (default wrong-reveal)
#   PORT=N       the first of five ports in a row, or 0 for any that are free (default 8480)
#   BIN=DIR      where logd and logcli are (default bin)
set -euo pipefail
cd "$(dirname "$0")/.."
cheat=${CHEAT:-wrong-reveal} port=${PORT:-8480} bin=$(cd "${BIN:-bin}" && pwd)
go build -trimpath -o "$bin/" ./examples/casino ./examples/beacon

dir=$(mktemp -d)
pids=()
finish() {
  ((${#pids[@]} == 0)) || kill "${pids[@]}" 2>/dev/null || true
  wait
  rm -rf "$dir"
}
trap finish EXIT
trap 'exit 0' INT TERM
unset "${!SEEDLOG_@}"
export PATH=$bin:$PATH SEEDLOG_HOME=$dir/player
cd "$dir"

# start NAME COMMAND...: runs a server on the next port, and leaves its URL in $url.
start() {
  local name=$1
  shift
  "$@" --listen "127.0.0.1:$((port ? port + ${#pids[@]} : 0))" >"$name.out" 2>&1 &
  pids+=($!)
  while kill -0 $! 2>/dev/null; do
    url=$(grep -oE -m1 'http://127\.0\.0\.1:[0-9]+' "$name.out" | head -1) && curl -s -o /dev/null "$url" && return
    sleep 0.1
  done
  echo "demo: the $name did not start; if its port is taken, try PORT=0 make demo" >&2
  cat "$name.out" >&2
  exit 1
}

# play NAME URL: plays two seed pairs as a careful player would, and saves the history as NAME.csv.
# It also bets on a crash game.
play() {
  local name=$1 site=$2 which=active hash
  visit() { curl -fsS -b cookies -c cookies "$site/$1" "${@:2}"; }
  visit join -d "tag=$(logcli tag "$name.example" 2>/dev/null)"
  for bets in 10 10 0; do
    hash=$(visit fairness -H 'Accept: application/json' | sed -E "s/.*\"$which\":\"([0-9a-f]+)\".*/\1/")
    visit client-seed -d "client_seed=$(logcli pin "$hash" 2>/dev/null || echo lucky)"
    for ((bet = 0; bet < bets; bet++)); do visit bet -d under=50; done
    which=next
  done
  visit history.csv >"$name.csv"
  # A game may close between the look and the bet.
  for _ in {1..50}; do
    hash=$(visit '' -H 'Accept: application/json' | sed -E 's/.*"crash":\{"hash":"([0-9a-f]+)".*/\1/')
    visit crash/bet -d "hash=$hash" -d cash_out=2 2>/dev/null && break
    sleep 0.2
  done
}

# open_casino NAME [FLAG...]: admits a casino to the log, starts it and plays there.
open_casino() {
  logd operator add --data log "$(logcli keygen "$1.example" --out "$1.key" 2>/dev/null)" >/dev/null
  start "$1-casino" casino --policy log/policy --operator "$1.example" --key "$1.key" --data "$1" \
    --beacon "$beacon" --crash-rules crash.json --crash-every 5s "${@:2}"
  play "$1" "$url"
}

# crash_hash NAME URL: waits for the draw, saves the bet as NAME-crash.csv, and prints its game's hash.
crash_hash() {
  for _ in {1..100}; do
    curl -fsS -b cookies "$2/crash.csv" >"$1-crash.csv"
    (($(wc -l <"$1-crash.csv") > 1)) && first_hash "$1-crash" && return
    sleep 0.2
  done
  echo "demo: the $1 casino drew no crash game" >&2
  exit 1
}
first_hash() { sed -n 2p "$1.csv" | cut -d, -f3; }

start log logd serve --data log
log=$url
logcli trust log/policy >/dev/null
start beacon beacon
beacon=$url
curl -fsS "$beacon/rules" >crash.json
open_casino honest
honest=$url
open_casino cheating --cheat "$cheat"
cheating=$url
start monitor logcli monitor --grace 10s --state monitor.db
honest_crash=$(crash_hash honest "$honest")
cheating_crash=$(crash_hash cheating "$cheating")

cat <<TEXT

A player has made 20 dice bets and a crash bet at each casino.

  The log              $log
  An honest casino     $honest   (join with the tag $(logcli tag honest.example))
  A cheating casino    $cheating   ($cheat; tag $(logcli tag cheating.example))
  The monitor          $url

  An honest seed       $log/seed/$(first_hash honest)
  A cheat's seed       $log/seed/$(first_hash cheating)
  Their crash games    $log/seed/$honest_crash
                       $log/seed/$cheating_crash
  The verifier         $log/verify

In another terminal:

  export PATH=$(printf %q "$bin"):\$PATH SEEDLOG_HOME=$SEEDLOG_HOME
  logcli audit $dir/honest.csv
  logcli audit $dir/cheating.csv
  logcli verify $(first_hash honest) --nonce 0-9
  logcli seeds cheating.example
  logcli monitor findings --state $dir/monitor.db
  logcli audit $dir/honest-crash.csv --tag table:crash --rules $dir/crash.json

Press Ctrl-C to end the demo and remove its files.
TEXT
wait
