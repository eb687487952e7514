// Command install is go install for logd and logcli, with the browser's verifier built into logd.
// A plain go install lacks it, because the WebAssembly is not kept in the repository.
//
//	go run github.com/seedlog/seedlog/scripts/install@latest
//
// It installs the version at which it is run, and needs no clone.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/seedlog/seedlog/internal/platform/release"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 {
		log.Fatal("install: it takes no arguments: GOBIN says where the programs go")
	}
	if err := install(release.ModuleVersion()); err != nil {
		log.Fatal("install: ", err)
	}
}

func install(version string) error {
	if version == "" {
		return errors.New("in a clone, run make install; elsewhere, " + release.InstallCommand())
	}
	dir, err := os.MkdirTemp("", "seedlog-install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := copySource(version, dir); err != nil {
		return err
	}
	log.Print("building the browser's verifier")
	if _, err := goTool(dir, "generate", "./internal/web/..."); err != nil {
		return err
	}
	log.Print("building logd and logcli")
	stamp := "-ldflags=-X " + release.Module + "/internal/platform/release.version=" + version
	if _, err := goTool(dir, "install", "-trimpath", "-buildvcs=false", stamp, "./cmd/logd", "./cmd/logcli"); err != nil {
		return err
	}
	programs, err := goTool(dir, "list", "-buildvcs=false", "-f", "{{.Target}}", "./cmd/logd", "./cmd/logcli")
	if err != nil {
		return err
	}
	fmt.Printf("installed %s:\n%s", version, programs)
	return nil
}

// copySource copies the module out of the module cache, which is read-only.
func copySource(version, dir string) error {
	answer, err := goTool(dir, "mod", "download", "-json", release.Module+"@"+version)
	if err != nil {
		return fmt.Errorf("%w\n%s", err, answer)
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(answer, &module); err != nil {
		return err
	}
	return os.CopyFS(dir, os.DirFS(module.Dir))
}

func goTool(dir string, args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Dir = dir
	command.Env = append(command.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return out, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}
