package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/ledger"
)

// costlyRequests logs what makes answers as costly as they get, and returns floods for every route.
func (s *seedlog) costlyRequests() []flood {
	by := casinos[0]
	firstHuge := sizeOf(s.bundle("/v1/head"))
	huge, regrouped := s.logHugeHistories(by)
	tables := s.logPayTables(casinos[1])
	size := sizeOf(s.bundle("/v1/head"))

	each := func(format string, subjects ...api.Hash) (requests [][]byte) {
		for _, subject := range subjects {
			requests = append(requests, get(fmt.Sprintf(format, subject)))
		}
		return requests
	}
	ordinary := s.revealed[:2000]
	var hashes, indexes []byte
	for _, hash := range ordinary[:api.MaxLookupHashes] {
		hashes = fmt.Appendln(hashes, hash)
	}
	for index := range api.MaxEarlyEntries {
		indexes = fmt.Appendln(indexes, index)
	}
	bundle := fmt.Sprintf("/tile/entries/%03d", firstHuge/256)
	channel := api.Channel(by.Name(), fmt.Sprint(s.batches.clients[0].prefix, 0))
	const upload = "POST /v1/entries HTTP/1.1\r\nHost: log\r\n"
	var manyHeaders []byte
	for i := range 1800 {
		manyHeaders = fmt.Appendf(manyHeaders, "h%d:\r\n", i)
	}
	of := func(name string, requests ...[]byte) flood {
		return flood{Name: name, Requests: requests, Connections: floodConnections}
	}
	crowded := func(f flood) flood { f.Connections = manyConnections; return f }
	stalled := func(name, text string) flood {
		return flood{Name: name, Requests: [][]byte{[]byte(text)}, Connections: manyConnections, Stalls: true}
	}
	deaf := func(name string, requests ...[]byte) flood {
		return flood{Name: name, Requests: requests, Connections: floodConnections, IsDeaf: true}
	}
	return []flood{
		of("look-ups", each("/v1/seeds/%s?complete=true", ordinary...)...),
		crowded(of("look-ups on too many connections", each("/v1/seeds/%s?complete=true", ordinary...)...)),
		of("look-ups that wait for a manifest", each("/v1/seeds/%s?complete=true&covering=999999999", ordinary...)...),
		of("huge look-ups", each("/v1/seeds/%s?complete=true", huge...)...),
		of("batch look-ups", post("/v1/seeds?complete=true", hashes), post("/v1/early", indexes)),
		of("lists", get("/v1/operators"), get("/v1/operators/"+by.Name()), get("/v1/operators/"+by.Name()+"/entries"),
			get(fmt.Sprint("/v1/operators/", by.Name(), "/channels/", channel))),
		of("entry bundles", get(bundle), get(bundle, "Accept-Encoding: gzip\r\n")),
		of("small answers", get("/tile/0/000"), get("/v1/head?complete=true"), get(fmt.Sprint("/v1/entries/", firstHuge+1)), get("/v1/early/5"),
			get(fmt.Sprint("/v1/rules/", tables[0])), get("/v1/index/0/0/0"), get("/missing"),
			get(fmt.Sprint("/v1/proofs/inclusion?index=5&size=", size)), get(fmt.Sprint("/v1/proofs/consistency?from=5&to=", size))),
		of("checkpoints and probes", get("/checkpoint"), get("/policy"), get("/openapi.yaml"), get("/healthz"), get("/readyz"), get("/metrics")),
		of("the verifier's files", get("/verify"), get("/static/verifier.wasm.gzip"), get("/static/theme.css")),
		of("seed pages", each("/seed/%s", ordinary...)...),
		of("huge seed pages", each("/seed/%s", huge...)...),
		of("rules pages", each("/rules/%s", tables...)...),
		of("other pages", get("/"), get("/entries"), get(fmt.Sprint("/entries?before=", firstHuge)), get("/operators"), get("/operator/"+by.Name()),
			get(fmt.Sprint("/entry/", firstHuge+1)), get(fmt.Sprint("/receipt/", firstHuge+1)), post("/search", fmt.Append([]byte("q="), huge[0]))),
		of("repeats with many receipts", post("/v1/entries", regrouped)),
		deaf("huge answers that are not read", append(each("/v1/seeds/%s", huge...), get(bundle))...),
		deaf("pages that are not read", bytes.Repeat(get(fmt.Sprint("/entry/", firstHuge+1)), 100)),
		stalled("silent connections", ""),
		stalled("stalled headers", upload+string(manyHeaders)),
		stalled("stalled uploads", upload+"Content-Length: 65000\r\n\r\n"+strings.Repeat("x", 60_000)),
	}
}

func (s *seedlog) send(by operator, statements ...api.Statement) (note []byte) {
	note = must(api.Sign(by, origin, statements...))
	check(exchange(http.DefaultTransport, s.url+"/v1/entries", note, new(bytes.Buffer)))
	return note
}

// withPayTables returns rules with a pay table for each of so many rooms.
func withPayTables(source string, rooms int) api.Statement {
	var tables []string
	for room := range rooms {
		tables = append(tables, fmt.Sprintf(`{"when":{"room":"room-number-%d"},"edge":"0.01"}`, room))
	}
	pay := fmt.Appendf(nil, `"pay":{"kind":"line","source":%q,"tables":[%s]},"places"`, source, strings.Join(tables, ","))
	classic, _ := derive.Builtin("classic")
	return api.Rules(must(derive.Parse(bytes.Replace(classic.Document(), []byte(`"places"`), pay, 1))).Document())
}

// logHugeHistories logs seeds with as many starts as they may have, each in an entry of nearly the
// largest size. It also returns a short note that repeats statements of many of those entries.
func (s *seedlog) logHugeHistories(by operator) (hashes []api.Hash, regrouped []byte) {
	var padding []api.Statement
	for i := range 8 {
		padding = append(padding, withPayTables(fmt.Sprint("padding ", i), 100))
	}
	commits := looseCommits(16)
	s.send(by, commits...)
	var oneOfEach []api.Statement
	for nonce := range uint64(ledger.MaxStarts) {
		var starts []api.Statement
		for _, commit := range commits {
			starts = append(starts, api.Start(commit.Hash, nonce, "tag", fmt.Sprint("client-", nonce)))
		}
		s.send(by, append(starts, padding...)...)
		oneOfEach = append(oneOfEach, starts[0])
	}
	for _, commit := range commits {
		hashes = append(hashes, commit.Hash)
	}
	return hashes, s.send(by, oneOfEach[:api.MaxStatements]...)
}

// logPayTables logs more documents with pay tables than the explorer keeps surveys of.
func (s *seedlog) logPayTables(by operator) (ids []api.Hash) {
	for i := range 200 {
		published := withPayTables(fmt.Sprint("variant ", i), 100)
		s.send(by, published)
		ids = append(ids, published.Rules)
	}
	return ids
}
