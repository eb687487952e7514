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
eventually is_revealed

# The monitor carries on where it was, and repeats no finding.
logcli reveal "$(hash_of 4)" --seed "$(seed 997)" --force
exits 1 logcli monitor --once --state monitor.db --json >alerts
grep "$(hash_of 4)" alerts
exits 1 grep "\"finding\".*$(hash_of 2)" alerts

[[ -f absence.json ]] || exit 0 # the rest is newer than 1.0
logcli check absence.json
exits 3 logcli check payout.json >dispute
grep 'gives the findings that it claims' dispute
grep '"payout":' payout.json
grep 'The casino refunded these bets' findings
logcli casinos show profile.json
logcli rules odds house.json --game dice --param target=50 --param direction=under
logcli roll --rules classic --hash "$(hash_of 400)" --server-seed "$(seed 400)" --client-seed mine --nonce 0 >rolled 2>&1
grep 'You pinned this hash' rolled
logcli verify "$(hash_of 302)" --game coin --client-seed mine --nonce 0 >verdict
grep 'The casino added coin' verdict
logcli keys other.example --json >keys
grep '"disowned"' keys
[[ $(grep -c '"revoked"' keys) == 2 ]] # the third revocation was taken back
ask rotate "{\"hash\":\"$(hash_of 500)\",\"seed\":\"$(seed 500)\",\"next\":\"$(hash_of 502)\"}"
eventually logcli proof "$(hash_of 502)"

# The refusal holds without the witness, whose address is no longer ours.
stop $agent
stop $log
sed -i "s|http://.*|http://$AGENT|" refused/policy
logd fsck --data refused
exits 4 logd serve --listen "$LOG" --data refused
