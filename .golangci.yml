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
        leaves:
          list-mode: lax
          files: ["**/internal/derive/**", "**/internal/tree/**", "**/internal/present/**", "!$test"]
          deny: &upward [{pkg: github.com/seedlog/seedlog, desc: imports point down the table in docs/architecture.md}]
        wire:
          list-mode: lax
          files: ["**/api/*.go", "**/internal/ledger/**", "**/internal/platform/**", "**/internal/records/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api$
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/platform
            - github.com/seedlog/seedlog/internal/records
          deny: *upward
        verify:
          list-mode: lax
          files: ["**/internal/verify/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api$
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/tree
            - github.com/seedlog/seedlog/internal/ledger
            - github.com/seedlog/seedlog/internal/platform/files
            - github.com/seedlog/seedlog/internal/present
            - github.com/seedlog/seedlog/internal/verify
          deny: *upward
        client:
          list-mode: lax
          files: ["**/api/client/**", "!**/clienttest/**", "!$test"]
          allow:
            - github.com/seedlog/seedlog/api
            - github.com/seedlog/seedlog/internal/derive
            - github.com/seedlog/seedlog/internal/ledger
            - github.com/seedlog/seedlog/internal/platform
            - github.com/seedlog/seedlog/internal/verify
          deny: *upward
        wings:
          list-mode: lax
          files: ["**/internal/log/**", "**/internal/monitor/**", "**/internal/operator/**", "**/internal/player/**", "!**/storetest/**", "!$test"]
          deny:
            - {pkg: github.com/seedlog/seedlog/internal/server, desc: a wing stands below the server}
            - {pkg: github.com/seedlog/seedlog/internal/web, desc: a wing stands below the pages}
        pure:
          list-mode: lax
          files: ["**/api/*.go", "**/internal/derive/**", "**/internal/tree/tiles/**", "**/internal/ledger/**", "**/internal/verify/**", "!**/online/**", "!$test"]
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
            - {pkg: github.com/seedlog/seedlog/internal/platform/sqlitedb, desc: the client takes a note.Signer and imports no database}
            - {pkg: github.com/seedlog/seedlog/internal/platform/keys, desc: the client takes a note.Signer and imports no database}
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
