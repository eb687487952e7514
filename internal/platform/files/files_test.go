package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// wantOnly checks that a file has this content, and that no draft is left beside it.
func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("the file holds %q, %v; want %q", got, err, content)
	}
	if all, err := os.ReadDir(filepath.Dir(path)); err != nil || len(all) != 1 {
		t.Errorf("the folder holds %v, %v", all, err)
	}
}

func TestWriteMakesFoldersAndReplaces(t *testing.T) {
	for _, mode := range []fs.FileMode{Private, Public} {
		path := filepath.Join(t.TempDir(), "a", "b", "file")
		if err := errors.Join(Write(path, []byte("the first"), mode), Write(path, []byte("next"), mode)); err != nil {
			t.Fatal(err)
		}
		wantOnly(t, path, "next")
		if runtime.GOOS == "windows" {
			continue
		}
		file, _ := os.Stat(path)
		folder, _ := os.Stat(filepath.Dir(path))
		if file.Mode() != mode || (mode == Private && folder.Mode().Perm() != 0o700) {
			t.Errorf("with mode %v, the file has %v and its folder %v", mode, file.Mode(), folder.Mode())
		}
	}
}

func TestCreateNeverReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	if err := Create(path, []byte("first"), Private); err != nil {
		t.Fatal(err)
	}
	if err := Create(path, []byte("second"), Private); !errors.Is(err, fs.ErrExist) || strings.Contains(err.Error(), "draft") {
		t.Errorf("a second Create gives %v", err)
	}
	wantOnly(t, path, "first")
}
