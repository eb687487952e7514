package testenv

import (
	"os/exec"
	"testing"
)

// Bash runs a script in a folder, with none of the user's own settings for seedlog, and returns its
// output. Any command that fails ends the test.
func Bash(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Program(t, "bash"), "-euo", "pipefail", "-c", `unset "${!SEEDLOG_@}" MAKEFLAGS; `+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, script, out)
	}
	return string(out)
}
