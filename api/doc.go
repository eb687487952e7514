// Package api defines what seedlog puts on the wire: statements, the signed notes that carry
// them, log entries, receipts, bundles and errors. docs/protocol.md is the specification and
// openapi.yaml lists the routes.
//
// An entry is the log's receive time, in Unix milliseconds, and one signed note:
//
//	time 1798873390123
//	seedlog/v1 log.example casino.example
//	reveal <hash> <seed> 39
//	start <hash> 0 client <digest>
//	commit <hash> <channel> 2 <rules id>
//
//	— casino.example <base64 of key id and signature>
//
// Every parser here is strict: a value has one spelling, and parsing accepts no other. Parsing
// proves nothing. Package client returns only what it has verified.
package api

import _ "embed" // for OpenAPI

// OpenAPI describes the log's HTTP routes.
//
//go:embed openapi.yaml
var OpenAPI []byte
