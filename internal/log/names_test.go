//go:build unix

package log_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/tree/index"
)

func namesWithOneKey() (first, second string) {
	seen := map[index.Key]string{}
	for n := 0; ; n++ {
		name := fmt.Sprint("casino", n)
		if other, taken := seen[index.Name(name)]; taken {
			return other, name
		}
		seen[index.Name(name)] = name
	}
}

func TestANameThatWouldSwellAnothersAnswersIsNotAdmitted(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	running, _ := place.Fill(t, 2)
	registrar, err := keys.Load(t.Context(), place.Folder().Path(datadir.RegistrarKeyFile), api.Registrar)
	must(t, err)
	isTaken := func(names ...string) bool {
		var statements []api.Statement
		for _, name := range names {
			statements = append(statements, api.Admit(testenv.Signer(t, name).Key))
		}
		note, err := api.Sign(registrar, storetest.Origin, statements...)
		must(t, err)
		_, err = running.Send(t.Context(), note)
		if refusal, refused := errors.AsType[*api.Error](err); refused && len(refusal.Lines) == 1 && refusal.Lines[0].Code == api.CodeKeyTaken {
			return true
		}
		must(t, err)
		return false
	}
	victim, ground := namesWithOneKey()
	equal(t, "both in one note", isTaken(victim, ground), true)
	equal(t, "the first name", isTaken(victim), false)
	equal(t, "the second name", isTaken(ground), true)
	equal(t, "another key of the first", isTaken(victim), false)
}
