#!/usr/bin/env bash
# Writes the verifier as one file that needs no log and, given a policy, as a static site that trusts it.
# Run it through `make web`, which builds the WebAssembly first. Usage: scripts/web.sh [POLICY [FOLDER]]
set -euo pipefail
policy=${1:-data/policy}
site=${2:-site}

if [[ -n ${1:-} && ! -f $policy ]]; then
  echo "web: there is no policy file at $policy" >&2
  exit 2
fi
mkdir -p "$site"
go run -trimpath ./internal/web/mksite file "$site/seedlog-verifier.html"
echo "wrote $site/seedlog-verifier.html, which works from disk with no log"
if [[ ! -f $policy ]]; then
  echo "for a site that trusts a log as well, name its policy: make web POLICY=FILE"
  exit
fi
go run -trimpath ./internal/web/mksite site "$policy" "$site"
echo "wrote $site/, which any file server can host. It trusts:"
grep -E '^[[:space:]]*(log|witness|quorum)[[:space:]]' "$policy" | sed 's/^/  /'
