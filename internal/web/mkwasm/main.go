// Command mkwasm builds the browser's verifier into a folder: its programs as gzipped WebAssembly,
// and the toolchain's script that runs them. The same source and toolchain give the same bytes.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/web/mkwasm/compiler"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: mkwasm FOLDER")
	}
	if err := build(os.Args[1]); err != nil {
		log.Fatal("mkwasm: ", err)
	}
}

func build(dir string) error {
	root, err := goTool("env", "GOROOT")
	if err != nil {
		return err
	}
	runner, err := os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	return errors.Join(
		update(filepath.Join(dir, "wasm_exec.js"), runner),
		buildProgram("cmd/verifier/beacon", filepath.Join(dir, "beacon.wasm.gzip")),
		buildProgram("cmd/verifier", filepath.Join(dir, "verifier.wasm.gzip")),
	)
}

func buildProgram(source, target string) error {
	scratch, err := os.MkdirTemp("", "mkwasm")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	output := filepath.Join(scratch, "program.wasm")
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", output}
	args = append(args, compiler.Flags()...)
	if _, err := goTool(append(args, "github.com/seedlog/seedlog/"+source)...); err != nil {
		return err
	}
	program, err := os.ReadFile(output)
	if err != nil {
		return err
	}
	program, err = joinSegments(program)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, err = packer.Write(program)
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	}
	return update(target, packed.Bytes())
}

// update leaves an unchanged file alone, and never lets a build that runs meanwhile embed half of one.
func update(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	return files.Write(path, content, files.Public)
}

func goTool(args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "GOWASM=", "GOFLAGS=", "CGO_ENABLED=0")
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
