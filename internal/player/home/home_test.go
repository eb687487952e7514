package home_test

import (
	"os"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player/home"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestADamagedPinIsNamed(t *testing.T) {
	dir := home.Dir(t.TempDir())
	seed, hash := logtest.NewSeed()
	_, other := logtest.NewSeed()
	damaged := dir.Path("pins", other.String()+".json")
	logtest.Must(t, os.Mkdir(dir.Path("pins"), 0o700))
	logtest.Must(t, os.WriteFile(damaged, nil, 0o600))

	judge := &verify.Judge{Secret: verify.NewSecret(), Pins: dir.Keeper()}
	likeAPinnedOne := strings.Repeat("a", 32)
	_, err := judge.Verify(t.Context(), verify.Claim{Hash: hash, ServerSeed: seed, ClientSeed: &likeAPinnedOne})
	if err == nil || !strings.Contains(err.Error(), damaged) {
		t.Errorf("the error does not name %s: %v", damaged, err)
	}
}
