# Today's programs are on PATH, and those of 1.0 are in the folder OLD.
source "$HERE/../formats/common.sh"

old() { "$OLD/logcli" "$@"; }
serve_with() { run "http://$LOG/readyz" "$1" serve --listen "$LOG" --data data "${@:2}"; log=$pid; }
agent_with() { run "http://$AGENT/" "$1" agent --listen "$AGENT" --outbox outbox.db; agent=$pid; }

# says STATUS PATTERN COMMAND...: demands that status, and output that matches however it is wrapped.
says() {
  (exits "$1" "${@:3}") >said 2>&1 || { cat said; exit 1; }
  tr -s ' \n' ' ' <said | grep -E -- "$2" >/dev/null || { echo "want \"$2\" from ${*:3}, got: $(<said)"; exit 1; }
}
