package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/platform/sqlitedb"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// ForEachLog returns a Config for each log of the policy that has a URL, or for Origin alone if that is
// set. URL is the first one's. Without a State, each has a file in the folder.
//
// State and Mirror stay with the log whose checkpoint they hold, wherever the policy now lists it. The
// others get a file beside State and a folder inside Mirror, which are named for their keys.
func (c Config) ForEachLog(ctx context.Context, folder string) ([]Config, error) {
	logs, err := c.watched()
	if err != nil {
		return nil, err
	}
	id := func(log trust.Log) string { return fmt.Sprintf("%08x", log.Key.ID()) }
	configs := make([]Config, len(logs))
	for i, log := range logs {
		configs[i] = c
		configs[i].Origin, configs[i].State = log.Key.Name, filepath.Join(folder, id(log)+".db")
		if i > 0 {
			configs[i].URL = ""
		}
	}
	if c.State != "" {
		state := stateFile(c.State)
		beside := func(log trust.Log) string { return strings.TrimSuffix(state, ".db") + "-" + id(log) + ".db" }
		for i, path := range c.allot(logs, state, checkpointOfState(ctx, state), beside) {
			configs[i].State = path
		}
	}
	if c.Mirror != "" {
		held, _ := os.ReadFile(filepath.Join(c.Mirror, "checkpoint")) // Open says what is wrong with it
		inside := func(log trust.Log) string { return filepath.Join(c.Mirror, id(log)) }
		for i, path := range c.allot(logs, c.Mirror, held, inside) {
			configs[i].Mirror = path
		}
	}
	return configs, nil
}

func (c Config) watched() (logs []trust.Log, _ error) {
	first, err := c.Policy.Log(c.Origin)
	if err != nil || c.Origin != "" {
		return []trust.Log{first}, err
	}
	for _, log := range slices.Backward(c.Policy.OldestFirst()) {
		if log.URL != "" || (c.URL != "" && log.Key.Name == first.Key.Name) {
			logs = append(logs, log)
		}
	}
	if logs == nil {
		return []trust.Log{first}, nil // Open asks for its URL
	}
	return logs, nil
}

// allot gives each log a path: its own, or the one that the user named, which may hold a checkpoint.
func (c Config) allot(logs []trust.Log, named string, held []byte, own func(trust.Log) string) (paths []string) {
	for _, log := range logs {
		paths = append(paths, own(log))
	}
	checkpoint, _ := trust.ParseCheckpoint(held)
	taker := slices.IndexFunc(logs, func(log trust.Log) bool { return log.Key.Name == checkpoint.Origin })
	switch {
	case checkpoint.Origin == "":
		taker = slices.IndexFunc(paths, func(path string) bool { return !exists(path) })
	case c.Policy.Age(checkpoint.Origin) < 0 && !slices.ContainsFunc(paths, exists):
		taker = 0 // it is another policy's, and Open refuses it
	}
	if taker >= 0 && !exists(paths[taker]) {
		paths[taker] = named
	}
	return paths
}

// checkpointOfState changes nothing, as the file may be another monitor's. It is nil if there is none to be read.
func checkpointOfState(ctx context.Context, path string) []byte {
	db, err := sqlitedb.Connect(path, url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(10000)"}})
	if err != nil {
		return nil
	}
	defer db.Close()
	var stored []byte
	var saved cursor
	if db.QueryRowContext(ctx, "SELECT json FROM cursor").Scan(&stored) != nil || json.Unmarshal(stored, &saved) != nil {
		return nil
	}
	return saved.Checkpoint
}
