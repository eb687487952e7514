package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/server/recovery"
)

func TestAnInterruptedLoggedFreezeLeavesTheDatabaseFrozen(t *testing.T) {
	job := recovery.Job{Folder: datadir.Options{Dir: t.TempDir()}}
	folder, err := datadir.Create(t.Context(), job.Folder, datadir.Name{URL: "http://localhost"}, false)
	logtest.Must(t, err)
	logtest.Must(t, folder.Close())
	_, err = recovery.Freeze(t.Context(), job, true)
	logtest.Must(t, err)

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		interrupt()
		<-request.Context().Done()
	}))
	defer stuck.Close()
	_, failure := (&freezing{logged: true, url: stuck.URL}).freeze(ctx, job)
	if frozen, err := recovery.IsFrozen(t.Context(), job); failure == nil || !frozen {
		t.Errorf("the freeze gave %v, and left the database with frozen = %t (%v)", failure, frozen, err)
	}
}
