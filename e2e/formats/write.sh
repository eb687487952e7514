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
for n in {3..260}; do # past a full tile
  logcli commit "$(hash_of $n)" --rules classic --tag "table-$n" >/dev/null
done

logcli proof "$(hash_of 1)" --out commit.tlog-proof
logcli proof "$(hash_of 2)" --full --out mismatch.bundle
printf 'hash,client seed,nonce,game,result\n%s,%s,0,dice,12.34\n' "$(hash_of 1)" "$client" >bets.csv
exits 1 logcli audit bets.csv --evidence audit.json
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
stop $log

# A reveal waits in the outbox while the log is down.
agent
curl -fs -H "Authorization: Bearer $SEEDLOG_AGENT_TOKEN" "http://$AGENT/v1/reveal" -d "{\"hash\":\"$(hash_of 3)\",\"seed\":\"$(seed 3)\",\"bets\":7}"
stop $agent

cp -R log migrated
logd migrate --data migrated --to "$POSTGRES"
schema=${POSTGRES##*=}
pg_dump --inserts --no-owner --no-privileges --schema "$schema" "${POSTGRES%&*}" |
  grep -vE '^(--|\\|SET |SELECT pg_catalog|CREATE SCHEMA|$)' | sed "s/$schema\.//g" >postgres.sql
rm -r fork fork-home migrated bets.csv ./*.lock log/*lock
