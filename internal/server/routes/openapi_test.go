package routes_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/server/routes"
)

// specified returns the log's operations in openapi.yaml, by method and path.
func specified(t *testing.T) map[string]*routers.Route {
	spec, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	logtest.Must(t, err)
	logtest.Must(t, spec.Validate(t.Context()))
	documented := map[string]*routers.Route{}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			if !slices.Contains(operation.Tags, "agent") {
				documented[method+" "+path] = &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: operation}
			}
		}
	}
	return documented
}

func TestEveryRouteIsSpecified(t *testing.T) {
	documented := specified(t)
	for _, route := range routes.New(routes.Config{}).Routes() {
		path := regexp.MustCompile(`:(\w+)`).ReplaceAllString(strings.Replace(route.Path, "*", ":path", 1), "{$1}")
		if route.Method != http.MethodHead && route.Method != http.MethodOptions && documented[route.Method+" "+path] == nil {
			t.Errorf("openapi.yaml lacks %s %s", route.Method, path)
		}
	}
}

func TestAnswersFitTheSpecification(t *testing.T) {
	log := logtest.Start(t)
	casino := log.Admit("casino")
	rules := casino.Publish("classic")
	_, hash := logtest.NewSeed()
	sign := func(by *logtest.Operator, origin string, seq uint64) string {
		signed, err := api.Sign(by, origin, casino.Commit(hash, "tag", seq, rules))
		logtest.Must(t, err)
		return string(signed)
	}
	const forever, never = "immutable", "no-"
	channel := "/v1/operators/casino/channels/" + api.Channel("casino", "tag").String()
	documented := specified(t)
	untried := maps.Clone(documented)
	for _, c := range []struct {
		route, url, body string
		status           int
		caching, holds   string
	}{
		{"POST /v1/entries", "/v1/entries", sign(casino, log.Origin, 1), 422, never, `"line":1,"code":"sequence_gap"`},
		{"POST /v1/entries", "/v1/entries?since=1", sign(casino, log.Origin, 0), 200, "", `"consistency"`},
		{"POST /v1/entries", "/v1/entries", sign(casino, "other.example", 0), 400, never, "wrong_origin"},
		{"POST /v1/entries", "/v1/entries", sign(log.NewKey("casino"), log.Origin, 0), 403, never, "unknown_key"},
		{"POST /v1/entries", "/v1/entries", strings.Replace(sign(casino, log.Origin, 0), " 0 ", " 1 ", 1), 403, never, "bad_signature"},
		{"POST /v1/entries", "/v1/entries", "hello", 400, never, "syntax"},
		{"POST /v1/entries", "/v1/entries", strings.Repeat("x", api.MaxNoteSize+1), 413, never, "too_large"},
		{"GET /v1/head", "/v1/head?since=2", "", 200, never, "consistency 2 "},
		{"GET /v1/head", "/v1/head?since=02", "", 400, never, "leading zero"},
		{"GET /v1/entries/{index}", "/v1/entries/2", "", 200, never, "commit " + hash.String()},
		{"GET /v1/entries/{index}", "/v1/entries/3", "", 200, never, "v1\ncheckpoint"},
		{"GET /v1/seeds/{hash}", "/v1/seeds/" + hash.String(), "", 200, never, "admit casino+"},
		{"GET /v1/seeds/{hash}", "/v1/seeds/" + hash.String() + "?operator=rival", "", 200, never, "v1\ncheckpoint"},
		{"GET /v1/seeds/{hash}", "/v1/seeds/abc", "", 400, never, "64 hex digits"},
		{"POST /v1/seeds", "/v1/seeds", hash.String() + "\n", 200, never, "commit " + hash.String()},
		{"POST /v1/seeds", "/v1/seeds", strings.Repeat(hash.String()+"\n", api.MaxLookupHashes+1), 413, never, "too_large"},
		{"GET /v1/rules/{id}", "/v1/rules/" + rules.String(), "", 200, never, `"name":"classic"`},
		{"GET /v1/operators", "/v1/operators", "", 200, never, "admit casino+"},
		{"GET /v1/operators/{name}", "/v1/operators/casino", "", 200, never, "admit casino+"},
		{"GET /v1/operators/{name}/entries", "/v1/operators/casino/entries?before=3", "", 200, never, "commit " + hash.String()},
		{"GET /v1/operators/{name}/channels/{id}", channel + "?from=last&limit=1", "", 200, never, "commit " + hash.String()},
		{"GET /v1/operators/{name}/channels/{id}", channel + "?limit=0", "", 400, never, "limit"},
		{"GET /v1/proofs/inclusion", "/v1/proofs/inclusion?index=0&size=1", "", 200, forever, `"path":[]`},
		{"GET /v1/proofs/inclusion", "/v1/proofs/inclusion?index=3&size=3", "", 400, never, "below size"},
		{"GET /v1/proofs/consistency", "/v1/proofs/consistency?from=0&to=3", "", 200, forever, `"path":[]`},
		{"GET /v1/proofs/consistency", "/v1/proofs/consistency?from=1&to=4", "", 404, never, "only 3"},
		{"GET /checkpoint", "/checkpoint", "", 200, never, log.Origin + "\n3\n"},
		{"GET /tile/{path}", "/tile/0/000.p/2", "", 200, forever, ""},
		{"GET /tile/{path}", "/tile/entries/000.p/3", "", 200, forever, "commit " + hash.String()},
		{"GET /tile/{path}", "/tile/0/000", "", 404, never, "not_found"},
		{"GET /tile/{path}", "/tile/63/x999/999", "", 404, never, "not_found"},
		{"GET /v1/early/{index}", "/v1/early/2?since=3", "", 200, never, `{"bundles":[],"pending":true}`},
		{"POST /v1/early", "/v1/early", "3\n", 200, never, `{"bundles":[]}`},
		{"POST /v1/early", "/v1/early", "1\nx\n", 400, never, "whole number"},
		{"POST /v1/early", "/v1/early", strings.Repeat("1\n", api.MaxEarlyEntries+1), 413, never, "too_large"},
		{"GET /v1/index/{manifest}/{run}/{page}", "/v1/index/3/0/0", "", 404, never, "last manifest"},
		{"GET /v1/head", "/v1/head?complete=true&covering=3", "", 200, never, "seedlog-index/v1"},
		{"GET /v1/index/{manifest}/{run}/{page}", "/v1/index/3/1/0", "", 200, never, "index 3\n"},
		{"GET /v1/index/{manifest}/{run}/{page}", "/v1/index/3/1/9", "", 404, never, "no such run or page"},
		{"GET /policy", "/policy", "", 200, never, "quorum none"},
		{"GET /openapi.yaml", "/openapi.yaml", "", 200, never, "openapi: 3"},
		{"GET /healthz", "/healthz", "", 200, "", ""},
		{"GET /readyz", "/readyz", "", 200, "", ""},
		{"GET /metrics", "/metrics", "", 200, "", "seedlog_"},
	} {
		delete(untried, c.route)
		route := documented[c.route]
		request, _ := http.NewRequest(route.Method, log.URL+c.url, strings.NewReader(c.body))
		response, err := http.DefaultClient.Do(request)
		logtest.Must(t, err)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		err = openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
			Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
		cachesRight := strings.Contains(response.Header.Get("Cache-Control"), c.caching)
		if err != nil || response.StatusCode != c.status || !cachesRight || !bytes.Contains(body, []byte(c.holds)) {
			t.Errorf("%s: status %d, %v, %.200q (%.300v)", c.url, response.StatusCode, response.Header, body, err)
		}
		if c.caching != "" && c.route != "POST /v1/entries" && response.Header.Get("Access-Control-Allow-Origin") != "*" {
			t.Errorf("%s cannot be read from another origin", c.url)
		}
	}
	if len(untried) > 0 {
		t.Errorf("no request tries %v", slices.Collect(maps.Keys(untried)))
	}
}
