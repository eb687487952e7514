package client_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// constantsOf reads the values of a type from a file of package api, so that no new one is forgotten.
func constantsOf[T ~string](t *testing.T, file, typeName string) (all []T) {
	source, err := os.ReadFile("../" + file)
	must(t, err)
	for _, match := range regexp.MustCompile(` `+typeName+` += "(\w+)"`).FindAllSubmatch(source, -1) {
		all = append(all, T(match[1]))
	}
	if len(all) == 0 {
		t.Fatalf("%s has no %s", file, typeName)
	}
	return all
}

func everyCode(t *testing.T) []api.Code { return constantsOf[api.Code](t, "error.go", "Code") }

func refusalOfLine(line int, code api.Code) (*http.Response, error) {
	body := fmt.Sprintf(`{"code":"refused","message":"refused","lines":[{"line":%d,"code":%q,"cause":"no"}]}`, line, code)
	return &http.Response{StatusCode: http.StatusUnprocessableEntity, Body: io.NopCloser(strings.NewReader(body))}, nil
}

// noteIn returns the note that a request submits, and its statements' lines.
func noteIn(r *http.Request) (note []byte, lines []string) {
	if r.URL.Path != "/v1/entries" || r.Body == nil {
		return nil, nil
	}
	note, _ = io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(note))
	text, _, _ := strings.Cut(string(note), "\n\n")
	return note, strings.Split(text, "\n")[1:]
}

// refuse answers each statement of a kind with a code, and keeps the last such note.
func (w *wire) refuse(kind api.Kind, code api.Code, held *[]byte) {
	w.set(func(r *http.Request) (*http.Response, error) {
		note, lines := noteIn(r)
		for i, line := range lines {
			if strings.HasPrefix(line, string(kind)+" ") {
				*held = note
				return refusalOfLine(i+1, code)
			}
		}
		return http.DefaultTransport.RoundTrip(r)
	})
}

func TestEveryKindOfStatementHasItsCaution(t *testing.T) {
	for _, kind := range constantsOf[api.Kind](t, "statement.go", "Kind") {
		if _, found := client.Cautions[kind]; !found {
			t.Errorf("what must follow a refused %s?", kind)
		}
	}
}

func TestAFailureSaysWhatMustNotFollow(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	o, w := c.operator()
	s := c.queue(o, 1)[0]
	w.refuse(api.KindRound, api.CodeLimit, new([]byte))
	_, refused := o.NameRound(ctx, client.Naming{Hash: s.hash})
	w.set(loseReceipt)
	_, unanswered := o.Extend(ctx, c.classicWithCoin(), c.classic)
	for kind, err := range map[api.Kind]error{api.KindRound: refused, api.KindExtend: unanswered} {
		if err == nil || strings.Count(err.Error(), client.Cautions[kind]) != 1 {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestNoRefusalLetsARevealPassItsSalt(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	for _, code := range everyCode(t) {
		o, w := c.operator()
		s := c.seeds(1)[0]
		c.logged(o.Commit(ctx, c.commitment(s, "tag "+string(code))))
		var held []byte
		w.refuse(api.KindStart, code, &held)
		results := o.Do(ctx, client.Play{Hash: s.hash, Salt: "beef"}, s.opening())
		if err := results[0].Err; err == nil || !strings.Contains(err.Error(), "never give it another salt") {
			t.Errorf("%s: got %v", code, err)
		}
		if results[1].Err == nil {
			t.Fatalf("%s: the seed is revealed", code)
		}
		c.fails(api.CodeOutOfOrder)(o.Reveal(ctx, s.opening()))
		c.post(held)
		c.logged(o.Reveal(ctx, s.opening()))
	}
}

func TestAStoredRevealWaitsForItsSalt(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	b, s := c.open(c.newPath(), patient, nil), c.seeds(1)[0]
	c.logged(b.Commit(ctx, c.commitment(s, "tag")))
	b.set(down)
	salt := client.Play{Hash: s.hash, Salt: "beef"}
	c.fails(client.ErrPending)(b.Start(ctx, salt))
	c.fails(client.ErrPending)(b.Reveal(ctx, s.opening()))
	b.refuse(api.KindStart, api.CodeLimit, new([]byte))
	c.awaitStanding(b, client.Held)
	_, _, err := b.DropAll(client.Selection{Call: "start"})
	must(t, err)
	c.awaitStanding(b, client.Retrying)
	b.set(nil)
	c.logged(b.Start(ctx, salt))
	c.drain(b)
}

func TestALaunchFailsBehindAnotherDefinition(t *testing.T) {
	c, ctx := newCasino(t), t.Context()
	o, w := c.operator()
	first, corrected := c.classicWithCoin(), c.classicWith("coin", 3)
	for _, rules := range []*client.Rules{c.classic, first} {
		c.logged(o.Publish(ctx, rules))
	}
	var held []byte
	w.refuse(api.KindExtend, api.CodeLimit, &held)
	c.fails(api.CodeLimit)(o.Extend(ctx, first, c.classic))
	w.set(nil)
	hidden := c.post(held)
	c.fails(api.CodeBadRules)(o.Extend(ctx, corrected, c.classic))
	c.logged(o.Extend(ctx, first, c.classic))
	c.logged(o.Extend(ctx, c.classicWith("coin-3", 3), c.classic))

	for _, keepsProof := range []bool{true, false} {
		w.set(func(r *http.Request) (*http.Response, error) {
			response, err := http.DefaultTransport.RoundTrip(r)
			if err != nil || !strings.HasPrefix(r.URL.Path, "/v1/operators/") {
				return response, err
			}
			defer response.Body.Close()
			var bundle api.Bundle
			if err := json.NewDecoder(response.Body).Decode(&bundle); err != nil {
				return nil, err
			}
			bundle.Entries = slices.DeleteFunc(bundle.Entries, func(e api.Inclusion) bool { return e.Index == hidden })
			if !keepsProof {
				bundle.Index, bundle.Stamp = nil, nil
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(bundle.Marshal()))}, nil
		})
		if _, err := o.Extend(ctx, corrected, c.classic); err == nil || !strings.Contains(err.Error(), "an earlier one may define") {
			t.Errorf("with the first launch hidden: %v", err)
		}
	}
}

// post logs a note that was held back, and returns its index.
func (c *casino) post(note []byte) uint64 {
	c.Helper()
	receipts, err := c.log.Client.Submit(c.Context(), note)
	must(c, err)
	return receipts[0].Index
}

func (c *casino) awaitStanding(b box, want client.Standing) {
	c.Helper()
	testenv.Eventually(c, "a call is "+string(want), func() (found bool) {
		must(c, b.Pending(client.Selection{Standing: want}, func(client.PendingCall) error { found = true; return nil }))
		return found
	})
}
