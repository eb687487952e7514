package home_test

import (
	"os"
	"runtime"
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

func TestPinsThatCannotBeListedAreNotTakenForNone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows reports a file in place of a folder as a folder that is not there")
	}
	dir := home.Dir(t.TempDir())
	logtest.Must(t, os.WriteFile(dir.Path("pins"), nil, 0o600))
	if pins, err := dir.Keeper().Pins(); err == nil || !strings.Contains(err.Error(), dir.Path("pins")) {
		t.Errorf("got %v, %v", pins, err)
	}
}

func TestASecretOnADriveThatIsAwayIsNotReplaced(t *testing.T) {
	dir := home.Dir(t.TempDir())
	if err := os.Symlink(dir.Path("drive", "secret"), dir.Path("secret")); err != nil {
		t.Skip("this system makes no links:", err)
	}
	_, _, notMade := dir.Keeper().EnsureSecret()
	_, notReplaced := dir.Keeper().ReplaceSecret(verify.NewSecret())
	for _, err := range []error{notMade, notReplaced} {
		if err == nil || !strings.Contains(err.Error(), dir.Path("secret")) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := os.Readlink(dir.Path("secret")); err != nil {
		t.Errorf("the link is gone: %v", err)
	}
}
