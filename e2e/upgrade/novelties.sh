# Shows 1.0 each thing that is new, from a casino of that name. docs/upgrading.md lists what it makes of them.
serve_with logd
logcli trust data/policy
cp -R home stale
stale() { SEEDLOG_HOME=stale old "$@"; }
new_key() { SEEDLOG_KEY= logcli keygen "$1" --out "$2"; }

# casino NAME: admits a casino, which signs from here on, and gives it a seed.
count=0
casino() {
  echo "--- $1"
  SEEDLOG_OPERATOR=$1 SEEDLOG_KEY=$1.key count=$((count + 1))
  vkey=$(new_key "$1" "$1.key")
  logd operator add --data data "$vkey"
  use_seed "$(printf '%064x' $count)"
}
use_seed() { server_seed=$1 hash=$(printf %s "$1" | sha256sum | cut -c1-64); }
commit() { logcli commit "$hash" --tag table --reveal-by 1s --rules "${@:-classic}"; }
start() { logcli start "$hash" --tag table --client-seed "$@"; }
reveal() { logcli reveal "$hash" --seed "$server_seed" --bets 2; }

# verdict STATUS PATTERN: what 1.0 says of the casino's seed.
verdict() { says "$1" "$2" stale verify "$hash" --tag table --client-seed mine --nonce 1; }
out_of_date='cannot read it, and may be out of date'
unknown_rules='cannot read the rules'
blames_the_log='the log has taken entry [0-9]+ against its own rules'

# rules NAME EDIT: the rules "classic" in NAME.json, after an edit in JavaScript.
rules() {
  node -p "const d = $(logcli rules show classic --json).document; d.name = '$1'; $2; JSON.stringify(d)" >"$1.json"
}

casino manifest; commit; start mine; reveal
logcli proof "$hash" --full --out seed.bundle # waits for a manifest
logcli proof "$hash" --out commit.tlog-proof
verdict 0 'No check failed'

casino restart; commit; start other; start mine; reveal
verdict 3 'does not show what entry'
casino late-start; commit; start other; reveal; start mine --nonce 1
verdict 3 'does not show what entry'
casino again; commit; start mine; start other; start mine; reveal
verdict 3 "$out_of_date"
casino ahead; commit classic --ahead; reveal
verdict 3 "$out_of_date"

casino from
use_seed "$hash"
server_seed=$(printf '%064x' $count) # the link at position 2
commit stake-crash; logcli start "$hash" --salt block --nonce 1 --from 2; reveal
verdict 3 "$out_of_date"
casino imported
printf 'tag,hash,salt,nonce\ntable,%s,block,1\n' "$hash" >chain.csv
logcli import chain.csv --rules stake-crash
verdict 3 "$out_of_date"

casino round; commit d6-beacon
verdict 3 "$unknown_rules"
logcli round "$hash"; reveal
verdict 3 "$out_of_date"
rules pay "d.games.dice.pay = {kind: 'line', edge: '0.01'}"
casino pay; commit pay.json; reveal
verdict 3 "$unknown_rules"
rules wide "d.stream.bits = 64; delete d.stream.below; delete d.stream.fallback"
casino wide; commit wide.json; reveal
verdict 3 "$unknown_rules"
rules more "d.games.coin = {result: {block: 'draw', of: 2}}"
casino extend; commit; logcli rules extend more.json --live classic; reveal
verdict 3 "$out_of_date"

casino vouch; commit
logd operator add --data data "$(logcli keygen vouch --out vouched.key)"
SEEDLOG_KEY=vouched.key reveal
verdict 3 "$out_of_date"
casino disown; commit
stranger=$(new_key disown stranger.key)
logd operator add --data data "$stranger"
logcli disown "$stranger"; reveal
verdict 3 "$out_of_date"
casino affirm; commit
logd operator revoke --data data "$vkey" --disputed-from 0
logd operator add --data data "$(new_key affirm affirming.key)"
SEEDLOG_KEY=affirming.key
logcli affirm 0-1000; reveal
verdict 3 "$out_of_date"

casino shape; use_seed not-hex; commit; reveal
verdict 1 "$blames_the_log"
casino revoked; commit; logd operator revoke --data data "$vkey"; reveal
verdict 1 "$blames_the_log"

casino cheat; commit; logcli reveal "$hash" --seed "$(seed 999)" --force; reveal
exits 1 logcli monitor --once --state monitor.db
logcli proof "$(hash_of 999)" --absent --out absence.json
printf 'hash,client seed,nonce,game,result\n%s,mine,0,dice,12.34\n' "$hash" >bets.csv
exits 1 logcli audit bets.csv --evidence audit.json
stale check commit.tlog-proof
says 2 'not a receipt, a bundle or an evidence file' stale check seed.bundle
for file in absence.json audit.json monitor-evidence/*; do
  says 2 'use the newest logcli' stale check "$file"
done

casino withheld; commit

casino freeze; commit; reveal
logd freeze --data data --unlogged
logd freeze --data data --undo
verdict 0 'No check failed'
logd freeze --data data
verdict 3 "$out_of_date"
logd freeze --data data --undo
verdict 3 "$out_of_date"

echo "--- A 1.0 agent keeps what it can no longer look up, and the new one sends it"
agent_with "$OLD/logcli"
says 0 '"logged":false' ask commit "{\"hash\":\"$(hash_of 998)\",\"rules\":\"classic\",\"tag\":\"table\"}"
stop $agent
agent_with logcli
eventually logcli proof "$(hash_of 998)" --out waited.tlog-proof
stop $agent

casino restore; commit
theft=$(curl -s "http://$LOG/checkpoint" | sed -n 2p)
logd operator revoke --data data "$vkey"
logd registrar replace --data data "$(new_key registrar registrar.key)" --disputed-from "$theft"
logd registrar undo --data data --registrar-key registrar.key
reveal
verdict 3 "$out_of_date"

echo "--- 1.0's monitor blames the log, and only the two casinos that deserve it"
sleep 2 # until every reveal is due
exits 1 stale monitor --once --grace 0s --json >alerts
grep '"type":"finding"' alerts | grep -oE '"(kind|operator)":"[^"]+"' | sort -u | cut -d'"' -f4 >blamed
printf '%s\n' forbidden-entry mismatch unreadable-entry unrevealed cheat withheld | diff - blamed
