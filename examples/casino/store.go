package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

const formatVersion = 1

// folder stands in for a casino's database: one JSON file for each player, each table and each crash game.
// Writing a file is the transaction in which a seed gets its sequence number.
type folder string

type document struct {
	Version int `json:"version"`
	Content any `json:"content"`
}

// load leaves content as it is if there is no such file.
func (f folder) load(name string, content any) error {
	text, err := os.ReadFile(filepath.Join(string(f), name))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	stored := document{Content: content}
	err = json.Unmarshal(text, &stored)
	if stored.Version > formatVersion {
		return fmt.Errorf("%s has format version %d, and this program knows up to %d: upgrade it", name, stored.Version, formatVersion)
	}
	return err
}

func (f folder) save(name string, content any) error {
	text, err := json.Marshal(document{formatVersion, content})
	if err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(string(f), name), bytes.NewReader(text))
}
