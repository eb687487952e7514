# Opens all that write.sh has stored, in a copy of its folder.
export SEEDLOG_URL=http://$LOG
for file in commit.tlog-proof fork.json home/receipts/*; do
  logcli check "$file"
done
# A file of 1.0 opens, but cannot prove that the key was undisputed.
for file in mismatch.bundle monitor-evidence/*; do
  logcli check "$file" >checked || grep undisputed checked
  grep 'proven .*casino.example committed to\|MISMATCH' checked
done
exits 3 logcli check audit.json >dispute # its bets are the player's word
grep 'gives the findings that it claims' dispute
logcli monitor findings --state monitor.db --json >findings || true
grep '"kind":"mismatch"' findings

logd fsck --data log
logd overrule clock --data log # the log has been stopped since its release
serve log
logcli verify "$(hash_of 1)" --nonce 0 >verdict # the secret gives the tag and the client seed
grep 'seed 0 of your channel' verdict
grep 'Your client seed was made from this hash' verdict
logcli seeds casino.example >seeds || [[ $? == 1 ]]
grep "$(hash_of 1).*pinned" seeds
exits 1 logcli verify "$(hash_of 2)"
exits 2 logcli commit "$(hash_of 4)" --rules classic --tag another # known from the index

is_revealed() { [[ $(logcli verify "$(hash_of 3)" --json || true) == *'"phase":"revealed"'* ]]; }
exits 1 is_revealed
agent
for _ in {1..600}; do is_revealed && break; sleep 0.1; done
is_revealed

# The monitor carries on where it was, and repeats no finding.
logcli reveal "$(hash_of 4)" --seed "$(seed 997)" --force
exits 1 logcli monitor --once --state monitor.db --json >alerts
grep "$(hash_of 4)" alerts
exits 1 grep "\"finding\".*$(hash_of 2)" alerts
