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
        derive: # and the other leaves
          list-mode: lax
          files: ["**/internal/derive/**", "**/internal/tiles/**", "**/internal/hotkey/**", "**/internal/chart/**", "**/internal/theme/**", "**/internal/sqlitedb/**", "**/internal/cli/**", "!$test"]
          deny:
            - &upward {pkg: github.com/seedlog/seedlog, desc: imports point down the table in docs/architecture.md}
        api:
          list-mode: lax
          files: ["**/api/*.go", "!$test"]
          allow:
            - github.com/seedlog/seedlog/internal/derive
          deny:
            - *upward
        ledger:
          list-mode: lax
          files: ["**/internal/ledger/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api$
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/hotkey
          deny:
            - *upward
        verify:
          list-mode: lax
          files: ["**/internal/verify/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api$
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/tiles
            - github.com/seedlog/seedlog/internal/ledger
          deny:
            - *upward
        remote:
          list-mode: lax
          files: ["**/internal/remote/**", "**/internal/home/**", "**/internal/keys/**", "**/internal/httpapi/**", "**/internal/limit/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api$
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/tiles
            - github.com/seedlog/seedlog/internal/ledger
            - github.com/seedlog/seedlog/internal/verify
          deny:
            - *upward
        client:
          list-mode: lax
          files: ["**/api/client/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/ledger
            - github.com/seedlog/seedlog/internal/verify
            - github.com/seedlog/seedlog/internal/remote
            - github.com/seedlog/seedlog/internal/keys
            - github.com/seedlog/seedlog/internal/sqlitedb
          deny:
            - *upward
        log:
          list-mode: lax
          files: ["**/internal/log/**", "**/internal/witness/**", "!**/storetest/**", "!**/pgtest/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api$
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/tiles
            - github.com/seedlog/seedlog/internal/ledger
            - github.com/seedlog/seedlog/internal/verify
            - github.com/seedlog/seedlog/internal/log$
            - github.com/seedlog/seedlog/internal/sqlitedb
          deny:
            - *upward
        readers:
          list-mode: lax
          files: ["**/internal/history/**", "**/internal/monitor/**", "**/internal/migrate/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/tiles
            - github.com/seedlog/seedlog/internal/ledger
            - github.com/seedlog/seedlog/internal/verify
            - github.com/seedlog/seedlog/internal/remote
            - github.com/seedlog/seedlog/internal/history
            - github.com/seedlog/seedlog/internal/monitor
            - github.com/seedlog/seedlog/internal/chart
            - github.com/seedlog/seedlog/internal/theme
            - github.com/seedlog/seedlog/internal/sqlitedb
            - github.com/seedlog/seedlog/internal/httpapi
            - github.com/seedlog/seedlog/internal/cli
          deny:
            - *upward
        servers:
          list-mode: lax
          files: ["**/internal/server/**", "**/internal/web/**", "**/internal/agent/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/tiles
            - github.com/seedlog/seedlog/internal/ledger
            - github.com/seedlog/seedlog/internal/verify
            - github.com/seedlog/seedlog/internal/remote
            - github.com/seedlog/seedlog/internal/log$
            - github.com/seedlog/seedlog/internal/history
            - github.com/seedlog/seedlog/internal/monitor/evidence
            - github.com/seedlog/seedlog/internal/web
            - github.com/seedlog/seedlog/internal/chart
            - github.com/seedlog/seedlog/internal/theme
            - github.com/seedlog/seedlog/internal/httpapi
            - github.com/seedlog/seedlog/internal/limit
          deny:
            - *upward
        pure:
          list-mode: lax
          files: ["**/api/*.go", "**/internal/derive/**", "**/internal/tiles/**", "**/internal/ledger/**", "**/internal/verify/**", "**/internal/remote/**", "!$test"]
          deny:
            - {pkg: os, desc: this package runs in the browser}
            - {pkg: net/http, desc: this package runs in the browser}
            - {pkg: database/sql, desc: this package runs in the browser}
            - {pkg: github.com/sigstore, desc: this package runs in the browser}
        no-database:
          list-mode: lax
          files: ["**/api/client/*.go", "!$test"]
          deny:
            - {pkg: database/sql, desc: the client takes a note.Signer and imports no database}
            - {pkg: github.com/seedlog/seedlog/internal/sqlitedb, desc: the client takes a note.Signer and imports no database}
            - {pkg: github.com/seedlog/seedlog/internal/keys, desc: the client takes a note.Signer and imports no database}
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
