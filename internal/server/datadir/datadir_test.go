//go:build unix

package datadir_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
	"github.com/seedlog/seedlog/internal/platform/keys"
	"github.com/seedlog/seedlog/internal/server/datadir"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var (
	must = storetest.Must
	name = datadir.Name{Origin: "log.example", URL: "http://localhost"}
)

// start does what logd serve does before it listens.
func start(t *testing.T, options datadir.Options) (*datadir.Folder, error) {
	folder, err := datadir.OpenToServe(t.Context(), options, name)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { folder.Close() })
	opened, err := log.Open(t.Context(), folder.Config)
	if err != nil {
		folder.Close()
		return nil, err
	}
	opened.Close()
	return folder, nil
}

func create(t *testing.T, options datadir.Options) datadir.Options {
	t.Helper()
	folder, err := start(t, options)
	must(t, err)
	must(t, folder.Close())
	return options
}

func refused(t *testing.T, options datadir.Options, want string) {
	t.Helper()
	if _, err := start(t, options); err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a refusal with %q", err, want)
	}
}

func onPostgres(t *testing.T) datadir.Options {
	return datadir.Options{Dir: t.TempDir(), Database: storetest.Cluster(t).Database(t)}
}

func TestASecondProcessOnSQLiteIsRefused(t *testing.T) {
	options := datadir.Options{Dir: t.TempDir()}
	first, err := start(t, options)
	must(t, err)
	refused(t, options, "another logd is using")
	must(t, first.Close())
	create(t, options)
}

func TestALostDatabaseIsNotReplacedByAnEmptyOne(t *testing.T) {
	options := create(t, datadir.Options{Dir: t.TempDir()})
	refused(t, datadir.Options{Dir: options.Dir, Database: onPostgres(t).Database}, "logd migrate")
	must(t, os.Truncate(options.Path(datadir.DatabaseFile), 0))
	refused(t, options, "missing or empty")
	must(t, os.Remove(options.Path(datadir.DatabaseFile)))
	refused(t, options, "missing or empty")
	must(t, os.Remove(options.Path(datadir.PolicyFile)))
	refused(t, options, "missing or empty")

	options = create(t, onPostgres(t))
	refused(t, datadir.Options{Dir: options.Dir}, "give its URL with --database")
	refused(t, datadir.Options{Dir: options.Dir, Database: onPostgres(t).Database}, "check --database")
}

// startTogether returns the folders that opened, of which exactly one must have created the log.
func startTogether(t *testing.T, all ...datadir.Options) (opened []*datadir.Folder, errs []error) {
	folders, errs := make([]*datadir.Folder, len(all)), make([]error, len(all))
	var starting sync.WaitGroup
	for i, options := range all {
		starting.Go(func() { folders[i], errs[i] = start(t, options) })
	}
	starting.Wait()
	creators := 0
	for _, folder := range folders {
		if folder != nil {
			opened = append(opened, folder)
			if folder.Created {
				creators++
			}
		}
	}
	if creators != 1 {
		t.Fatalf("%d processes created the log: %v", creators, errs)
	}
	return opened, errs
}

func TestReplicasShareAFolder(t *testing.T) {
	options := onPostgres(t)
	opened, errs := startTogether(t, options, options, options)
	must(t, errors.Join(errs...))
	if !options.Has("high-water") || !options.Has("high-water.2") || !options.Has("high-water.3") {
		t.Fatal("the replicas do not have a mark each")
	}
	must(t, opened[0].Close())
	if _, err := options.LockAll(t.Context()); !errors.Is(err, datadir.ErrInUse) {
		t.Fatalf("LockAll gave %v while replicas ran", err)
	}
	// What any one of them has shown binds all.
	must(t, opened[2].Config.Mark.Save(7, api.Hash{1}))
	refused(t, options, "stale copy")
}

func TestReplicasShareAKey(t *testing.T) {
	first := onPostgres(t)
	first.Key = t.TempDir() + "/key"
	_, err := keys.Generate(first.Key, "log.example", false)
	must(t, err)
	second := first
	second.Dir = t.TempDir()
	allowNewLog(t, first)
	allowNewLog(t, second)
	opened, errs := startTogether(t, first, second)
	must(t, errors.Join(errs...))
	if string(opened[0].PolicyText) != string(opened[1].PolicyText) {
		t.Fatal("the replicas have different policies")
	}
	if first.Has(datadir.RegistrarKeyFile) == second.Has(datadir.RegistrarKeyFile) {
		t.Fatal("only the creator's folder should have a registrar key")
	}
}

func TestAReplicaWithoutTheKeyIsRefused(t *testing.T) {
	first := onPostgres(t)
	second := datadir.Options{Dir: t.TempDir(), Database: first.Database}
	opened, errs := startTogether(t, first, second)
	if err := errors.Join(errs...); len(opened) != 1 || !strings.Contains(err.Error(), "a replica needs the log's own key") {
		t.Fatalf("%d started, with %v", len(opened), err)
	}
	if first.Has(datadir.LogKeyFile) == second.Has(datadir.LogKeyFile) {
		t.Fatal("the one that was refused has left a useless key behind")
	}
	other := create(t, onPostgres(t))
	other.Database = first.Database
	refused(t, other, "is not that of the log in the database")
}

func TestADamagedMarkStopsTheStart(t *testing.T) {
	options := create(t, datadir.Options{Dir: t.TempDir()})
	line, err := os.ReadFile(options.Path(datadir.MarkFile))
	must(t, err)
	line[30] ^= 1
	must(t, os.WriteFile(options.Path(datadir.MarkFile), line, 0o600))
	refused(t, options, "mark is damaged")
}

func allowNewLog(t *testing.T, options datadir.Options) {
	must(t, os.WriteFile(options.Path("new-log"), nil, 0o600))
}

// A lost volume or a mistyped --data looks like a first run, but the key has signed before.
func TestAKeyFromElsewhereStartsNoLogUnasked(t *testing.T) {
	first := create(t, datadir.Options{Dir: t.TempDir()})
	refused(t, datadir.Options{Dir: t.TempDir(), Key: first.Path(datadir.LogKeyFile)}, "--unused-key")
	copied := datadir.Options{Dir: t.TempDir()}
	must(t, os.Link(first.Path(datadir.LogKeyFile), copied.Path(datadir.LogKeyFile)))
	refused(t, copied, "--unused-key")
	_, err := datadir.Create(t.Context(), copied, name, false)
	storetest.Refused(t, err, "--unused-key")
	folder, err := datadir.Create(t.Context(), copied, name, true)
	must(t, errors.Join(err, folder.Close()))
	if first.Has("new-log") {
		t.Error("the leave to start a log outlives its use")
	}
}

func TestOnlyALoopbackLogIsCreatedUnasked(t *testing.T) {
	for url, creates := range map[string]bool{
		"http://127.0.0.1:8480": true, "http://localhost": true, "https://[::1]:8443/": true,
		"https://log.example": false, "http://10.0.0.1": false, "http://127.0.0.1.example": false, "http://localhost@log.example": false,
	} {
		options := datadir.Options{Dir: filepath.Join(t.TempDir(), "data")}
		folder, err := datadir.OpenToServe(t.Context(), options, datadir.Name{URL: url, LocalURL: "http://127.0.0.1:1"})
		if creates {
			must(t, errors.Join(err, folder.Close()))
			continue
		}
		storetest.Refused(t, err, "logd init")
		if options.Has(".") {
			t.Errorf("%s: the refusal has left a folder behind", url)
		}
	}
}

func TestAPublicLogIsCreatedOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		public := datadir.Name{URL: "https://log.example"}
		_, err := datadir.OpenToServe(t.Context(), place.Folder(), public)
		storetest.Refused(t, err, "logd init")
		created, err := datadir.Create(t.Context(), place.Folder(), public, false)
		must(t, errors.Join(err, created.Close()))
		served, err := datadir.OpenToServe(t.Context(), place.Folder(), public)
		must(t, errors.Join(err, served.Close()))
		if served.Created || served.Config.Key != created.Config.Key {
			t.Errorf("created %s, and served %s", created.Config.Key, served.Config.Key)
		}
		_, err = datadir.Create(t.Context(), place.Folder(), public, true)
		storetest.Refused(t, err, "holds a log already")
		if place.Database != "" {
			_, err = datadir.Create(t.Context(), datadir.Options{Dir: t.TempDir(), Database: place.Database}, public, true)
			storetest.Refused(t, err, "holds a log already")
		}
	})
}

func TestABadURLCreatesNoLog(t *testing.T) {
	options := datadir.Options{Dir: t.TempDir()}
	_, err := datadir.Create(t.Context(), options, datadir.Name{Origin: "log.example", URL: "https://log.example/my log"}, false)
	storetest.Refused(t, err, "--url")
	folder, err := datadir.Create(t.Context(), options, datadir.Name{Origin: "log.example", URL: "https://log.example/my-log"}, false)
	must(t, err)
	must(t, folder.Close())
}
