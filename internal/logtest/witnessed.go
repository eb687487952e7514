package logtest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/log/witness/witnesstest"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

// Witnessed runs a new log whose quorum is all of the witnesses.
func Witnessed(t testing.TB, witnesses ...*witnesstest.Witness) *Log {
	t.Helper()
	log := Start(t)
	log.Stop()
	lines, group := "", "group every all"
	for _, w := range witnesses {
		lines, group = lines+fmt.Sprintf("witness %s %s %s\n", w.Name, w.VKey, w.URL), group+" "+w.Name
	}
	policy := strings.Replace(string(log.PolicyText), "quorum none", lines+group+"\nquorum every", 1)
	Must(t, os.WriteFile(log.Folder.Path(datadir.PolicyFile), []byte(policy), 0o600))
	return StartIn(t, log.Folder.Dir, strings.TrimPrefix(log.URL, "http://"))
}
