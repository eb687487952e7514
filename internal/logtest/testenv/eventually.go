package testenv

import (
	"testing"
	"time"
)

// patience only ends a test that hangs: no test may need the machine to be quick.
const patience = 2 * time.Minute

// Eventually polls until holds is true. If it never is, the test ends with "it never came about that " + what.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !Poll(holds) {
		t.Fatalf("it never came about that %s", what)
	}
}

// Poll is Eventually for a caller that has more to say on failure. It reports whether holds came true.
func Poll(holds func() bool) bool {
	for start := time.Now(); !holds(); {
		waited := time.Since(start)
		if waited > patience {
			return false
		}
		time.Sleep(min(2*time.Millisecond+waited/20, 200*time.Millisecond)) // a long wait needs no fine steps
	}
	return true
}
