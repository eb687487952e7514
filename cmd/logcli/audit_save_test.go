//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAReportThatReplacesAPublicFileIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := createPrivate(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if info, _ := file.Stat(); info.Mode() != 0o600 || info.Size() != 0 {
		t.Errorf("the file has the mode %v and %d bytes", info.Mode(), info.Size())
	}
}
