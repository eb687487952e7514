package logtest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"golang.org/x/mod/sumdb/note"
)

// ForExample runs a log for an example function, which has no testing.TB. It returns the log's
// policy, and the key of an operator that it has admitted.
func ForExample(operator string) (policy []byte, key note.Signer, stop func()) {
	t := &exampleTB{}
	log := Start(t)
	return log.PolicyText, log.Admit(operator), func() {
		for _, cleanup := range slices.Backward(t.cleanups) {
			cleanup()
		}
	}
}

// exampleTB has the methods that this package calls, and panics where a test would fail.
type exampleTB struct {
	testing.TB
	cleanups []func()
}

func (*exampleTB) Helper()                           {}
func (*exampleTB) Context() context.Context          { return context.Background() }
func (*exampleTB) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (*exampleTB) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (*exampleTB) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (t *exampleTB) Cleanup(cleanup func())          { t.cleanups = append(t.cleanups, cleanup) }

func (t *exampleTB) TempDir() string {
	dir, err := os.MkdirTemp("", "seedlog-example")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
