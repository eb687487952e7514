# Shared by write.sh and read.sh. LOG and AGENT are free addresses.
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
stop() { kill "$1" && wait "$1"; }
