package agent

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/labstack/echo/v4"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/client/outbox"
	"github.com/seedlog/seedlog/internal/beacon/beacontest"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

type object = map[string]any

// fixture holds every request that succeeds, and every answer, to openapi.yaml.
type fixture struct {
	*testing.T
	log    *logtest.Log
	box    *outbox.Outbox
	routes *echo.Echo
	spec   *openapi3.T
	said   *os.File // the agent's log and its errors
	token  string
}

func start(t *testing.T) *fixture {
	t.Parallel()
	return startOn(t, logtest.Start(t))
}

func startOn(t *testing.T, log *logtest.Log) *fixture {
	f := &fixture{T: t, log: log, token: "token"}
	var err error
	f.spec, err = openapi3.NewLoader().LoadFromData(api.OpenAPI)
	logtest.Must(t, err)
	f.said, err = os.Create(filepath.Join(t.TempDir(), "said"))
	logtest.Must(t, err)
	logger := slog.New(slog.NewTextHandler(f.said, nil))
	f.box, err = outbox.Open(t.Context(), filepath.Join(t.TempDir(), "outbox"), f.log.Client, f.log.Admit("casino"), client.DurableOptions{Wait: time.Minute, Logger: logger})
	logtest.Must(t, err)
	t.Cleanup(func() { f.box.Close(); f.said.Close() })
	classic, err := client.LoadRules("classic")
	logtest.Must(t, err)
	own, err := client.ParseRules(bytes.Replace(classic.Document(), []byte("classic"), []byte("our-own"), 1))
	logtest.Must(t, err)
	f.routes, err = New(Config{Outbox: f.box, Token: f.token, Rules: []*client.Rules{own}, Logger: logger})
	logtest.Must(t, err)
	return f
}

func (f *fixture) call(path string, body any, status int, holds string) []byte {
	f.Helper()
	text, isText := body.(string)
	if !isText {
		encoded, _ := json.Marshal(body)
		text = string(encoded)
	}
	route := &routers.Route{Spec: f.spec, Path: specifiedPath(path)}
	route.PathItem = f.spec.Paths.Value(route.Path)
	for route.Method, route.Operation = range route.PathItem.Operations() { // each has one
		break
	}
	request := httptest.NewRequest(route.Method, path, strings.NewReader(text))
	request.Header.Set("Authorization", "Bearer "+f.token)
	response := httptest.NewRecorder()
	f.routes.ServeHTTP(response, request)
	answer := response.Body.Bytes()
	err := openapi3filter.ValidateResponse(f.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 response.Code, Header: response.Header(), Body: io.NopCloser(bytes.NewReader(answer)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
	if schema := route.Operation.RequestBody; err == nil && schema != nil && status < 300 {
		var value any
		logtest.Must(f, json.Unmarshal([]byte(text), &value))
		err = schema.Value.Content.Get("application/json").Schema.Value.VisitJSON(value)
	}
	if err != nil || response.Code != status || !bytes.Contains(answer, []byte(holds)) {
		f.Fatalf("%s %.300s: status %d, %.300s (%.300v); want %d and %q", path, text, response.Code, answer, err, status, holds)
	}
	if status != http.StatusOK {
		fmt.Fprintf(f.said, "%s\n", answer)
	}
	return answer
}

// serve makes a request that need not fit openapi.yaml.
func (f *fixture) serve(method, path, body string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+f.token)
	f.routes.ServeHTTP(response, request)
	return response
}

func specifiedPath(path string) string {
	path, _, _ = strings.Cut(path, "?")
	for folder, parameter := range map[string]string{"parked": "id", "seed": "hash", "receipts": "index"} {
		path = regexp.MustCompile(folder+`/[^/]+`).ReplaceAllString(path, folder+"/{"+parameter+"}")
	}
	return path
}

func (f *fixture) neverSaid(secrets ...string) {
	f.Helper()
	said, err := os.ReadFile(f.said.Name())
	logtest.Must(f, err)
	for _, secret := range secrets {
		if bytes.Contains(said, []byte(secret[:12])) {
			f.Errorf("%s is in:\n%s", secret, said)
		}
	}
}

func TestTheRoutesAreThoseOfTheSpecificationAndNeedTheToken(t *testing.T) {
	f := start(t)
	served, specified := []string{}, []string{"GET /openapi.yaml", "GET /healthz", "GET /metrics"}
	for _, route := range f.routes.Routes() {
		served = append(served, route.Method+" "+specifiedPath(route.Path))
	}
	for path, item := range f.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			if slices.Contains(operation.Tags, "agent") {
				specified = append(specified, method+" "+path)
				for _, f.token = range []string{"", "toke", "token2"} {
					f.call(strings.Replace(path, "{id}", "1", 1), "{}", 401, "unauthorized")
				}
			}
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(served)), slices.Sorted(slices.Values(specified))) {
		t.Errorf("served: %v\nspecified: %v", served, specified)
	}
}

func TestTheLifeOfASeedPair(t *testing.T) {
	f := start(t)
	seed0, hash0 := logtest.NewSeed()
	seed1, hash1 := logtest.NewSeed()
	_, hash2 := logtest.NewSeed()
	var answer struct{ Receipt *api.Receipt }
	logtest.Must(t, json.Unmarshal(f.call("/v1/commit", object{"hash": hash0, "rules": "Classic", "tag": "t", "seq": 0}, 200, ""), &answer))
	if _, err := f.log.Policy.OpenReceipt(answer.Receipt); err != nil || !bytes.Contains(answer.Receipt.Entry, []byte("commit "+hash0.String())) {
		t.Errorf("the receipt is for %s (%v)", answer.Receipt.Entry, err)
	}
	f.call("/v1/commit", object{"hash": hash1, "rules": "our-own", "tag": "t", "seq": nil, "reveal_by": "2099-01-01T00:00:00Z"}, 200, "")
	f.call("/v1/start", object{"hash": hash0, "tag": "t", "client_seed": "a"}, 200, "")
	f.call("/v1/start", object{"hash": hash0, "tag": "t", "client_seed": "b", "nonce": 5}, 200, "")
	f.call("/v1/rotate", object{"hash": hash0, "seed": seed0, "bets": 9, "tag": "t", "client_seed": "", "next": hash2, "seq": 2, "reveal_by": "1h"}, 200, "")
	f.call("/v1/reveal", object{"hash": hash1, "seed": seed1}, 200, "")
	f.call("/v1/abandon", object{"hash": hash2, "reason": "unused"}, 200, "")
	f.call("/v1/status", "", 200, `"pending":0`)

	f.call("/v1/resume", "", 204, "")
	f.call("/v1/receipts?from=x", "", 400, "index of an entry")
	archive, size := tar.NewReader(bytes.NewReader(f.call("/v1/receipts?from=2", "", 200, ""))), f.log.Client.Latest().Size
	for index := uint64(2); index < size; index++ {
		header, err := archive.Next()
		logtest.Must(t, err)
		text, _ := io.ReadAll(archive)
		receipt, err := api.ParseReceipt(text)
		logtest.Must(t, err)
		if _, err := f.log.Policy.OpenCheckpoint(receipt.Checkpoint); err != nil || receipt.Index != index || header.Name != ReceiptFile(receipt) {
			t.Errorf("%s is for entry %d, want %d (%v)", header.Name, receipt.Index, index, err)
		}
	}
	f.call("/v1/status", "", 200, fmt.Sprintf(`"largest_size":%d`, size))

	var seeds []*client.Seed
	for seed, err := range f.log.Client.Channel(t.Context(), "casino", api.Channel("casino", "t"), 0) {
		logtest.Must(t, err)
		seeds = append(seeds, seed)
	}
	if len(seeds) != 3 || seeds[0].Reveal.Bets != 9 || seeds[0].Starts[1].Client != api.ClientDigest("t", hash0, "b") || seeds[1].Reveal.Bets != api.Uncounted ||
		len(seeds[1].Starts) != 1 || seeds[2].Commit.Rules != seeds[1].Commit.Rules || seeds[2].Commit.RevealBy == 0 || seeds[2].Abandon == nil {
		t.Error("the log does not hold what was asked for")
	}
}

func TestBadRequestsAreNamedAndQuoteNoSecret(t *testing.T) {
	f := start(t)
	const clientSeed = "123456789012345"
	live, hash := logtest.NewSeed()
	_, other := logtest.NewSeed()
	f.call("/v1/commit", object{"hash": hash, "rules": "classic", "tag": "t"}, 200, "")
	for _, c := range []struct {
		route  string
		body   any
		status int
		holds  string
	}{
		{"commit", object{"hash": other, "rules": "classic", "tag": "t", "seed": live}, 400, `no field \"seed\": it takes hash, rules`},
		{"commit", object{live: 1}, 400, "no field"},
		{"commit", object{"hash": other, "rules": "classic"}, 400, `\"tag\" is missing`},
		{"commit", object{"hash": other, "rules": "testdata/rules.json", "tag": "t"}, 400, "--rules FILE"},
		{"commit", object{"hash": live[:32], "rules": "classic", "tag": "t"}, 400, "64 hex digits"},
		{"commit", object{"hash": other, "rules": "classic", "tag": "t", "seq": "1"}, 400, "without quotes"},
		{"commit", object{"hash": other, "rules": "classic", "tag": "t", "seq": uint64(1) << 60}, 400, "below 2^53"},
		{"commit", object{"hash": other, "rules": "classic", "tag": "t", "reveal_by": "soon"}, 400, "a span"},
		{"commit", object{"hash": other, "rules": "classic", "tag": "t", "seq": 0}, 422, "sequence_taken"},
		{"commit", object{"hash": hash, "rules": "classic", "tag": "u"}, 422, "hash_taken"},
		{"commit", "", 400, "one JSON object"},
		{"commit", "{}{}", 400, "one JSON object"},
		{"commit", strings.Repeat(" ", maxBodySize+1), 413, "too_large"},
		{"start", object{"hash": hash, "tag": "u", "client_seed": clientSeed}, 422, "wrong_tag"},
		{"start", object{"hash": hash, "client_seed": clientSeed}, 400, "needs the tag"},
		{"start", object{"hash": hash, "tag": "t"}, 400, "client_seed"},
		{"start", `{"client_seed":` + clientSeed + `}`, 400, "must be a string"},
		{"start", "{\"client_seed\":\"\xe9\"}", 400, "UTF-8"},
		{"reveal", object{"hash": other, "seed": live}, 422, "mismatch"},
		{"reveal", object{"hash": live, "seed": hash}, 422, "mixed up"},
		{"rotate", object{"hash": hash, "seed": live, "bets": -1}, 400, `\"bets\" must be`},
		{"rotate", object{"hash": hash, "seed": live}, 400, `\"next\" is missing`},
		{"rotate", object{"hash": hash, "seed": live, "next": hash}, 422, "hash_taken"},
		{"abandon", object{"hash": hash, "reason": "bored"}, 400, "lost"},
		{"parked/x/retry", "", 400, "a number"},
		{"parked/1/drop", "", 404, "not_found"},
	} {
		f.call("/v1/"+c.route, c.body, c.status, c.holds)
	}
	f.call("/v1/status", "", 200, `"pending":0`)
	f.neverSaid(live, clientSeed)
}

func TestAnOutageAndAParkedChannel(t *testing.T) {
	f := start(t)
	seed0, hash0 := logtest.NewSeed()
	live, hash1 := logtest.NewSeed()
	f.call("/v1/commit", object{"hash": hash0, "rules": "classic", "tag": "t"}, 200, "")
	f.log.Stop()
	f.call("/v1/commit", object{"hash": hash1, "rules": "classic", "tag": "t", "seq": 0}, 202, `"logged":false`)
	f.call("/v1/reveal", object{"hash": hash0, "seed": live}, 422, "mismatch")
	f.call("/v1/reveal", object{"hash": hash0, "seed": seed0}, 202, "cannot reach the log")
	f.call("/v1/status", "", 200, `"pending":2`)

	logtest.StartIn(t, f.log.Folder.Dir, strings.TrimPrefix(f.log.URL, "http://"))
	awaitParked := func() string {
		testenv.Eventually(t, "a statement is parked", func() bool {
			parked := f.box.Status().Parked
			return len(parked) > 0 && !parked[0].Retrying
		})
		return fmt.Sprint("/v1/parked/", f.box.Status().Parked[0].ID)
	}
	f.call(awaitParked()+"/retry", "", 204, "")
	f.call("/v1/status", "", 200, `"behind":1`)
	f.call(awaitParked()+"/drop", "", 204, "")
	f.call("/v1/reveal", object{"hash": hash0, "seed": seed0}, 200, "")
	f.neverSaid(live, seed0)
}

func TestTheTokenFileIsPrivateAndKept(t *testing.T) {
	t.Setenv(TokenVariable, "")
	path := filepath.Join(t.TempDir(), "token")
	first, _, err := Token(path)
	logtest.Must(t, err)
	second, _, _ := Token(path)
	if info, _ := os.Stat(path); len(first) < 26 || second != first || info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens are %q and %q, in a file of mode %v", first, second, info.Mode())
	}
	logtest.Must(t, os.WriteFile(path, []byte("\n"), 0o600))
	if _, _, err := Token(path); err == nil {
		t.Error("an empty token was taken")
	}
	t.Setenv(TokenVariable, "given")
	if token, _, _ := Token(path); token != "given" {
		t.Errorf("the token is %q", token)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"hash":"ab","seed":"cd","bets":3,"client_seed":"x","seq":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := decode[rotateBody]([]byte(text))
		if (err == nil && !json.Valid([]byte(text))) || (err != nil && !api.HasCode(err, api.CodeBadRequest)) {
			t.Errorf("%q gives %v", text, err)
		}
	})
}

func TestASharedGame(t *testing.T) {
	f := start(t)
	_, hash := logtest.NewSeed()
	f.call("/v1/commit", object{"hash": hash, "rules": "crash-beacon", "tag": "crash", "ahead": "yes"}, 400, "true or false")
	f.call("/v1/commit", object{"hash": hash, "rules": "crash-beacon", "tag": "crash", "ahead": true}, 200, "receipt")
	for field, value := range (object{"round": 0, "margin": "soon", "not_before": "2027-01-02"}) {
		f.call("/v1/round", object{"hash": hash, field: value}, 400, field)
	}
	f.call("/v1/round", object{"hash": hash, "round": 1000}, 422, "too_late")
	for range 2 {
		f.call("/v1/round", object{"hash": hash, "not_before": "2100-01-01T00:00:00Z", "margin": "1m"}, 200, `"due":"2100-01-01T00:00:03Z"`)
	}
	f.call("/v1/start", object{"hash": hash, "salt": beacontest.Recorded().Signature.String()}, 422, "false_signature")
}
