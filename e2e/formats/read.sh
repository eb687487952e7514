# Opens all that write.sh has stored, in a copy of its folder.
export SEEDLOG_URL=http://$LOG
for file in commit.tlog-proof mismatch.bundle audit.json fork.json home/receipts/* monitor-evidence/*; do
  logcli check "$file"
done
logcli monitor findings --state monitor.db --json >findings || true
grep '"kind":"mismatch"' findings

logd fsck --data log
logd overrule clock --data log # the log has been stopped since its release
serve log
logcli verify "$(hash_of 1)" --nonce 0 >verdict # the secret gives the tag and the client seed
grep 'seed 0 of your channel' verdict
grep 'Your client seed was made from this hash' verdict
logcli verify "$(hash_of 1)" | grep -E 'You saved the receipt|Your client seed was made'
exits 1 logcli verify "$(hash_of 2)"
exits 2 logcli commit "$(hash_of 4)" --rules classic --tag another # known from the journal

exits 3 logcli verify "$(hash_of 3)"
agent
for _ in {1..600}; do logcli verify "$(hash_of 3)" >/dev/null && break; sleep 0.1; done
logcli verify "$(hash_of 3)"

# The monitor carries on where it was, and repeats no finding.
logcli reveal "$(hash_of 4)" --seed "$(seed 997)" --force
exits 1 logcli monitor --once --state monitor.db --json >alerts
grep "$(hash_of 4)" alerts
exits 1 grep "\"finding\".*$(hash_of 2)" alerts
