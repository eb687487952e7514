# Shared by write.sh, read.sh and ../upgrade. LOG and AGENT are free addresses.
export SEEDLOG_HOME=$PWD/home SEEDLOG_OPERATOR=casino.example SEEDLOG_KEY=$PWD/casino.key SEEDLOG_AGENT_TOKEN=token-for-the-fixtures-only
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT

seed() { printf '%032x' "$1"; }
hash_of() { seed "$1" | sha256sum | cut -c1-64; }

# exits STATUS COMMAND...: runs the command and demands that status.
exits() {
  local status=0
  "${@:2}" || status=$?
  [[ $status == "$1" ]] || { echo "status $status, want $1: ${*:2}"; exit 1; }
}

# run URL COMMAND...: starts a server, waits until the URL answers, and leaves its id in $pid.
run() {
  "${@:2}" &
  pid=$!
  until curl -so /dev/null "$1"; do kill -0 $pid && sleep 0.05 || exit 1; done
}
serve() { run "http://$LOG/readyz" logd serve --listen "$LOG" --origin fixture.example --data "$@"; log=$pid; }
agent() { run "http://$AGENT/" logcli agent --listen "$AGENT" --outbox outbox.db; agent=$pid; }
size() { curl -fs "http://$LOG/checkpoint" | sed -n 2p; }
stop() { kill "$1" && wait "$1"; }

# eventually COMMAND...: repeats the command until it succeeds, for a minute or so.
eventually() {
  for _ in {1..600}; do "$@" >/dev/null 2>&1 && return; sleep 0.1; done
  "$@"
}

# ask ROUTE [BODY]: calls the agent.
ask() { curl -fsS -H "Authorization: Bearer $SEEDLOG_AGENT_TOKEN" "http://$AGENT/v1/$1" ${2:+-d "$2"}; }
