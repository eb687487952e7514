package ledger

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
)

// edition returns one of many documents that have the seed of pairRules.
func edition(n int) api.Statement {
	return api.Rules(fmt.Appendf(nil, `{"n":%d,%s`, n, pairRules.Document[1:]))
}

func (w *world) demandRefusal(code api.Code, by testenv.Party, statements ...api.Statement) {
	w.t.Helper()
	if _, err := w.try(by, statements...); !api.HasCode(err, code) {
		w.t.Fatalf("got %v, want %s", err, code)
	}
}

func TestAnExtensionNeedsTwoOwnDocumentsForOneSeed(t *testing.T) {
	w := newWorld(t)
	extend := api.Extend(pairRules.Rules, edition(0).Rules)
	w.demandRefusal(api.CodeUnknownRules, w.casino, extend)
	w.demandRefusal(api.CodeBadRules, w.casino, api.Extend(pairRules.Rules, bytesRules.Rules))
	w.demandRefusal(api.CodeWrongSigner, w.registrar, extend)
	first := w.must(w.casino, edition(0), extend).Lines[1].First
	w.demandRefusal(api.CodeUnknownRules, w.rival, extend)
	if again := w.must(w.casino, extend); again.Logged != 0 || again.Lines[0].First != first {
		t.Errorf("a repeat gives %+v", again)
	}
	second := testenv.Signer(t, "casino")
	w.must(w.registrar, api.Admit(second.Key))
	if w.must(second, extend).Logged != 1 {
		t.Error("another key cannot say it again")
	}
	if entries := w.now().AppendKeyEntries(nil, "casino", Everything); !slices.Contains(entries, first.Entry) {
		t.Errorf("the name's entries %v lack %d", entries, first.Entry)
	}
	w.demandArchiveRestores()
}

func TestExtensionsAreBoundedAndAThiefsUseUpNoRoom(t *testing.T) {
	w := newWorld(t)
	from := w.size
	for n := range MaxExtensions {
		w.must(w.casino, edition(n), api.Extend(pairRules.Rules, edition(n).Rules))
	}
	oneMore := []api.Statement{edition(-1), api.Extend(pairRules.Rules, edition(-1).Rules)}
	w.demandRefusal(api.CodeLimit, w.casino, oneMore...)
	for n := MaxExtensions; n < MaxLaunches; n++ { // two statements in one entry are one launch
		w.must(w.casino, edition(n), api.Extend(edition(n).Rules, edition(0).Rules), api.Extend(edition(n).Rules, edition(1).Rules))
	}
	w.demandRefusal(api.CodeLimit, w.casino, api.Extend(edition(0).Rules, edition(1).Rules))

	second := testenv.Signer(t, "casino")
	w.must(w.registrar, api.Admit(second.Key), api.Revoke(w.casino.Key, from))
	w.must(second, oneMore...)
}
