version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        # Imports point down the table in docs/architecture.md. Each rule names one row, and the files that may not import it.
        server:
          files: [&libraries "**/{api,internal}/**", &helpers "!**/{log,store,client}test/**", "!$test", "!**/internal/server/**"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/server}]
        web:
          files: [*libraries, *helpers, "!$test", "!**/internal/{server,web}/**"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/web}]
        player:
          files: [*libraries, *helpers, "!$test", "!**/internal/{server,web,player}/**"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/player}]
        operator:
          files: [*libraries, *helpers, "!$test", "!**/internal/{server,web,player,operator}/**"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/operator}]
        monitor:
          files: [*libraries, *helpers, "!$test", "!**/internal/{server,web,player,operator,monitor}/**"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/monitor}]
        log:
          files: [*libraries, *helpers, "!$test", "!**/internal/{server,web,player,operator,monitor,log}/**"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/log}]
        client:
          files: ["**/internal/{records,casino,verify,ledger,derive,tree,present,platform}/**", "!$test"]
          deny: [{pkg: github.com/seedlog/seedlog/api/client}]
        records:
          files: ["**/api/*.go", "**/internal/{casino,verify,ledger,derive,tree,present,platform}/**", "!$test"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/records}]
        casino:
          files: ["**/api/*.go", "**/internal/{ledger,derive,tree,present,platform}/**", "!$test"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/casino}]
        verify:
          files: ["**/api/*.go", "**/internal/{casino,ledger,derive,tree,present,platform}/**", "!$test"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/verify}]
        ledger:
          files: ["**/api/*.go", "**/internal/{casino,derive,tree,present,platform}/**", "!$test"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/ledger}]
        api: # the exceptions: platform uses its keys and errors, and the index its manifests and proofs
          files: ["**/internal/{derive,tree/tiles,present}/**", "!$test"]
          deny: [{pkg: github.com/seedlog/seedlog/api}]
        browser:
          files: ["**/api/*.go", "**/internal/{casino,derive,tree,ledger,verify,present/words}/**", "!**/{online,archive}/**", "!$test"]
          deny: [{pkg: os}, {pkg: net/http}, {pkg: database/sql}, {pkg: github.com/sigstore}]
        no-bls: # the browser loads the arithmetic apart, so these take a beacon.Verifier
          files: ["**/api/*.go", "**/internal/{casino,derive,ledger,verify,records,player,web}/**", "**/cmd/verifier/*.go", "!$test"]
          deny: [{pkg: github.com/seedlog/seedlog/internal/beacon/bls}]
        light-client:
          files: ["**/api/client/*.go", "!$test"]
          deny:
            - pkg: database/sql
            - pkg: github.com/seedlog/seedlog/internal/platform/sqlitedb
            - pkg: github.com/seedlog/seedlog/internal/platform/keys
        no-unsafe:
          deny: [{pkg: unsafe}]
  exclusions:
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/seedlog/seedlog
