#!/usr/bin/env bash
# Writes the verifier as a static site that trusts one policy file. Run it through `make web`,
# which builds the WebAssembly first. Usage: scripts/web.sh [POLICY [FOLDER]]
set -euo pipefail
policy=${1:-data/policy}
site=${2:-site}

if [[ ! -f $policy ]]; then
  echo "web: there is no policy file at $policy" >&2
  echo "name the one that the site should trust (make web POLICY=FILE), or start a log of your own first (make run)" >&2
  exit 2
fi
go run -trimpath ./internal/web/mksite "$policy" "$site"
echo "wrote $site/, which any file server can host. It trusts:"
grep -E '^[[:space:]]*(log|witness|quorum)[[:space:]]' "$policy" | sed 's/^/  /'
