# Stores one of everything that a user can store, in the current folder. Its keys protect nothing.
serve log
logcli trust log/policy
logd operator add --data log "$(logcli keygen casino.example --out casino.key)"
tag=$(logcli tag casino.example)
logcli commit "$(hash_of 1)" --rules classic --tag "$tag"
client=$(logcli pin "$(hash_of 1)")
logcli start "$(hash_of 1)" --tag "$tag" --client-seed "$client"
logcli reveal "$(hash_of 1)" --seed "$(seed 1)" --bets 2
logcli commit "$(hash_of 2)" --rules stake --tag mismatch
logcli reveal "$(hash_of 2)" --seed "$(seed 999)" --force
agent
for n in {3..260}; do # past a full tile
  ask commit "{\"hash\":\"$(hash_of $n)\",\"rules\":\"classic\",\"tag\":\"table-$n\",\"seq\":0}" >/dev/null
done
stop $agent
rm -r outbox.db* # with all those receipts

# Statements that 1.0 did not have. Each is in every later replay.
logcli start "$(hash_of 6)" --tag table-6 --client-seed first
logcli start "$(hash_of 6)" --tag table-6 --client-seed second
logcli start "$(hash_of 6)" --tag table-6 --client-seed first
logcli commit "$(hash_of 300)" --rules d6-beacon --tag table:shared --ahead
logcli round "$(hash_of 300)" --not-before 2200-01-01T00:00:00Z
logcli commit "$(hash_of 301)" --rules stake-crash --tag crash
logcli start "$(hash_of 301)" --salt block --nonce 1 --from 5
cat >house.json <<'RULES'
{"version": 1, "name": "house", "first_nonce": 0,
 "seed": {"kind": "pair", "commit": "text", "alphabet": "hex", "min": 32, "max": 64},
 "stream": {"bits": 64, "reduce": "remainder", "digests": [{"hash": "hmac-sha256", "key": "{server}", "message": "{client}:{nonce}"}]},
 "games": {"dice": {"places": 2, "result": {"block": "draw", "of": 10000}, "pay": {"kind": "line", "edge": "0.01"}}}}
RULES
sed 's/"games": {/&"coin": {"result": {"block": "draw", "of": 2}}, /' house.json >more.json
logcli commit "$(hash_of 302)" --rules house.json --tag "$tag"
logcli rules extend more.json --live house.json
logcli reveal "$(hash_of 302)" --seed "$(seed 302)" --bets 1
logd freeze --data log
logd freeze --data log --undo
(
  export SEEDLOG_OPERATOR=other.example SEEDLOG_KEY=
  first=$(logcli keygen other.example --out other-1.key)
  stranger=$(logcli keygen other.example --out other-stranger.key)
  logd operator add --data log "$first"
  logd operator add --data log "$stranger"
  SEEDLOG_KEY=other-1.key
  logcli disown "$stranger"
  second=$(logcli keygen other.example --out other-2.key)
  logd operator add --data log "$second"
  theft=$(size)
  logcli commit "$(hash_of 303)" --rules classic --tag stolen
  logd operator revoke --data log "$first" --disputed-from "$theft"
  logcli affirm "$theft-$(size)" --key other-2.key
  theft=$(size)
  logd operator revoke --data log "$second"
  logd registrar replace --data log "$(SEEDLOG_KEY= logcli keygen registrar --out other-registrar.key)" --disputed-from "$theft"
  mv other-registrar.key log/registrar.key
  logd registrar undo --data log
)

# A player's files about a casino that is in no log.
cat >profile.json <<'PROFILE'
{"version": 1, "name": "luckyduck", "games": {"Duck Dice": ["dice"]},
 "eras": [{"rules": "classic", "source": "its fairness page"}],
 "layouts": [{"name": "export", "keys": [["wurf", "einsatz"]], "fields": {"result": "wurf", "stake": "einsatz"}}],
 "pay": {"classic": {"dice": {"kind": "line", "edge": "0.02", "advertised": "0.98"}}}}
PROFILE
logcli pin "$(hash_of 400)" --offline --rules classic

logcli proof "$(hash_of 999)" --absent --out absence.json
logcli proof "$(hash_of 1)" --out commit.tlog-proof
logcli proof "$(hash_of 2)" --full --out mismatch.bundle
printf 'hash,client seed,nonce,game,result\n%s,%s,0,dice,12.34\n' "$(hash_of 1)" "$client" >bets.csv
exits 1 logcli audit bets.csv --evidence audit.json
won=$(logcli roll --rules house.json --server-seed "$(seed 302)" --client-seed mine --nonce 0 --json | sed -E 's/.*"outcome":"([^"]+)".*/\1/')
printf 'hash,client seed,nonce,game,result,target,direction,stake,payout\n%s,mine,0,dice,%s,98.00,under,100.00,50.00\n' "$(hash_of 302)" "$won" >bets.csv
exits 3 logcli audit bets.csv --evidence payout.json
logd backup --data log backup

# A copy of the log, served apart, forks.
stop $log
cp -R log fork
cp -R home fork-home
serve fork
SEEDLOG_HOME=fork-home logcli commit "$(hash_of 998)" --rules classic --tag fork
stop $log
serve log
logcli commit "$(hash_of 261)" --rules classic --tag last
SEEDLOG_HOME=fork-home exits 1 logcli proof "$(hash_of 1)"
mv fork-home/evidence/*.json fork.json
exits 1 logcli monitor --once --state monitor.db
logcli monitor ack --state monitor.db --operator casino.example --kind mismatch --note "The casino refunded these bets."

# The agent caches a player's seeds. Then a reveal waits in the outbox while the log is down.
agent
for n in 500 501; do
  ask commit "{\"hash\":\"$(hash_of $n)\",\"rules\":\"classic\",\"tag\":\"$(seed 500)\"}"
done
stop $log
ask reveal "{\"hash\":\"$(hash_of 3)\",\"seed\":\"$(seed 3)\",\"bets\":7}"
stop $agent

# A second log keeps early checkpoints, and then a witness's refusal: it was put back to an older copy.
serve_witnessed() { run "http://$LOG/readyz" logd serve --listen "$LOG" --data "$1" --witness-interval 100ms; log=$pid; }
grow_witnessed() {
  serve_witnessed "$1"
  logd operator add --data "$1" --connect "http://$LOG" "$(SEEDLOG_KEY= logcli keygen "$2" --out "other-$2.key")"
  eventually is_cosigned_past "$3"
  stop $log
}
is_cosigned_past() { (($(size) > $1)); }
grow_witnessed refused one 1
cp -R refused ahead
grow_witnessed ahead two 2
exits 4 logd serve --listen "$LOG" --data refused

cp -R log migrated
logd migrate --data migrated --to "$POSTGRES"
schema=${POSTGRES##*=}
pg_dump --inserts --no-owner --no-privileges --schema "$schema" "${POSTGRES%&*}" |
  grep -vE '^(--|\\|SET |SELECT pg_catalog|CREATE SCHEMA|$)' | sed "s/$schema\.//g" >postgres.sql
rm -r fork fork-home ahead migrated bets.csv more.json other-*.key
find . -name '*lock' ! -name clock -delete
ls log/index/head log/clock outbox.db.cache home/offline-pins/* monitor-index
