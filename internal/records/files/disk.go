//go:build !js

package files

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/seedlog/seedlog/internal/records"
)

// withCopy gives the random access that a zip archive needs.
func withCopy(source, content io.Reader, use func(io.ReaderAt, int64) error) error {
	return onDisk(source, content, func(path string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		return use(file, info.Size())
	})
}

func readDatabase(ctx context.Context, source, content io.Reader, options records.Options, sink records.Sink) error {
	return onDisk(source, content, func(path string) error { return readDiceBot(ctx, path, options, sink) })
}

// onDisk gives a path to what cannot be read as a stream: the file's own, or a private copy's.
func onDisk(source, content io.Reader, use func(path string) error) error {
	if file, ok := source.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return use(file.Name())
		}
	}
	dir, err := os.MkdirTemp("", "seedlog-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := os.Create(filepath.Join(dir, "history"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return use(file.Name())
}
