package serve

import (
	"encoding/hex"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/platform/keys"
)

// unsoundKeys are the eight points of small order, other encodings of them and of a point of
// large order, and a number that is no point's y.
var unsoundKeys = map[string]string{
	"0100000000000000000000000000000000000000000000000000000000000000": "small order",
	"ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f": "small order",
	"0000000000000000000000000000000000000000000000000000000000000000": "small order",
	"0000000000000000000000000000000000000000000000000000000000000080": "small order",
	"26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05": "small order",
	"26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc85": "small order",
	"c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a": "small order",
	"c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa": "small order",
	"0100000000000000000000000000000000000000000000000000000000000080": "canonical",
	"eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f": "canonical",
	"f0ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f": "canonical",
	"0200000000000000000000000000000000000000000000000000000000000000": "not a point",
}

func TestAKeyThatNobodyHoldsIsNotAdmitted(t *testing.T) {
	t.Parallel()
	l := start(t)
	l.admit("casino.example")
	registrar, err := keys.Load(t.Context(), filepath.Join(l.dir, "registrar.key"), api.Registrar)
	must(t, err)
	key := api.Key{Name: "weak.example"}
	for digits, cause := range unsoundKeys {
		_, err := hex.Decode(key.Public[:], []byte(digits))
		must(t, err)
		note, err := api.Sign(registrar, l.client.Origin(), api.Admit(key))
		must(t, err)
		refusal := fetch(l.url+"/v1/entries", note).want(t, http.StatusUnprocessableEntity).body
		if !strings.Contains(refusal, `"bad_key"`) || !strings.Contains(refusal, cause) {
			t.Errorf("%s: %s", digits, refusal)
		}
	}
	out, err := l.command("operator", "add", key.String()).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "make a new key") {
		t.Errorf("logd operator add gave %v: %s", err, out)
	}
}
