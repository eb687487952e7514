# Runs a witnessed log with its users on 1.0, and upgrades them all as docs/upgrading.md says.
outbox_is_empty() { [[ $(ask status) == *'"pending":0'* ]]; }
waits() { [[ $(ask "$@") == *'"logged":false'* ]]; }

# example_works FILE ARGUMENTS...: runs one of 1.0's examples, which prints a command that verifies its bets.
example_works() {
  local command
  command=$(node "$OLD/$1" "${@:2}")
  SEEDLOG_HOME=stranger says 0 'matches the hash' $command
}

echo "--- On 1.0"
serve_with "$OLD/logd"
old trust data/policy
cp -R home stranger
cp -R home stale
"$OLD/logd" operator add --data data "$(old keygen casino.example --out casino.key)"
tag=$(old tag casino.example)
old commit "$(hash_of 1)" --rules classic --tag "$tag"
old commit "$(hash_of 2)" --rules classic --tag "$tag"
old start "$(hash_of 1)" --tag "$tag" --client-seed "$(old pin "$(hash_of 1)")"
client=$(old pin "$(hash_of 2)")
old commit "$(hash_of 10)" --rules classic --tag mismatch
old reveal "$(hash_of 10)" --seed "$(seed 999)" --force
old commit "$(hash_of 11)" --rules classic --tag lost
old abandon "$(hash_of 11)" --reason lost
old proof "$(hash_of 1)" --out commit.tlog-proof
old rules show classic --json >classic.json
exits 1 old monitor --once --grace 0s --mirror mirror
findings() { { "$1" monitor findings --json || true; } | grep -oE '"id":"[^"]+"' | sort; }
findings old >findings.before
[[ $(wc -l <findings.before) == 2 ]]

echo "--- The monitor goes first, and the log is prepared while it runs"
exits 1 logcli monitor --once --grace 0s --mirror mirror --json >alerts
exits 1 grep '"type":"finding"' alerts
exits 3 logcli pin "$(hash_of 2)"
"$OLD/logd" backup --data data before-upgrade
SEEDLOG_DATABASE= logd fsck --data before-upgrade
logd reindex --data data
old commit "$(hash_of 12)" --rules classic --tag after-the-reindex
agent_with "$OLD/logcli"
stop $log
waits rotate "{\"hash\":\"$(hash_of 1)\",\"seed\":\"$(seed 1)\",\"bets\":2,\"next\":\"$(hash_of 3)\",\"tag\":\"$tag\",\"client_seed\":\"$client\"}"

echo "--- The new log, with the casino still on 1.0"
serve_with logd --witness-interval 100ms
eventually logd health --data data
eventually outbox_is_empty
example_works agent.mjs "http://$AGENT"
example_works direct.mjs data/policy casino.example casino.key classic.json
SEEDLOG_HOME=stale says 0 'No check failed' old verify "$(hash_of 1)"

echo "--- The casino upgrades while a call waits"
stop $log
waits reveal "{\"hash\":\"$(hash_of 2)\",\"seed\":\"$(seed 2)\",\"bets\":2}"
stop $agent
serve_with logd --witness-interval 100ms
agent_with logcli
eventually outbox_is_empty
example_works agent.mjs "http://$AGENT"

echo "--- The player's secret and pins prove bets from both sides of the upgrade"
[[ $(logcli tag casino.example) == "$tag" ]]
result=$(old roll --rules classic --server-seed "$(seed 2)" --client-seed "$client" --nonce 1 --json | sed -E 's/.*"outcome":"([^"]+)".*/\1/')
says 0 '"grade":"proven"' logcli verify "$(hash_of 2)" --nonce 1 --expect "$result" --json
says 0 'seed 0 of your channel.*made from this hash' logcli verify "$(hash_of 1)" --nonce 0
says 0 "$(hash_of 1).*pinned.*$(hash_of 2).*pinned.*$(hash_of 3)" logcli seeds casino.example
logcli check commit.tlog-proof

echo "--- The monitor has the same findings, repeats none, and now proves them"
exits 1 logcli monitor --once --grace 0s --mirror mirror --json >alerts
exits 1 grep '"type":"finding"' alerts
findings logcli | diff findings.before -
for file in home/monitor/*-evidence/*; do
  logcli check "$file"
done

echo "--- There is no way back"
stop $agent
stop $log
logd fsck --data data
says 1 'format version 2' "$OLD/logd" serve --data data --listen "$LOG"
says 2 'version' old monitor --once
says 2 'version' old agent --listen "$AGENT" --outbox outbox.db
