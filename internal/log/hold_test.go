//go:build unix

package log_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/log/storetest"
)

// moodySigner can fail, or take as long as a key service that hangs.
type moodySigner struct {
	note.Signer
	fails, hangs atomic.Bool
}

func (s *moodySigner) Sign(text []byte) ([]byte, error) {
	if s.hangs.Load() {
		time.Sleep(30 * time.Second)
	}
	if s.fails.Load() {
		return nil, errInjected
	}
	return s.Signer.Sign(text)
}

func TestAnIdleLogKnowsWhetherItsKeySigns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signer := &moodySigner{}
		running := storetest.Place{Dir: t.TempDir()}.Start(t, func(c *log.Config) { signer.Signer, c.Signer = c.Signer, signer })
		before, _ := running.Latest()
		for _, mood := range []*atomic.Bool{&signer.fails, &signer.hangs} {
			mood.Store(true)
			time.Sleep(36 * time.Second)
			if hold := running.Held(); hold == nil || hold.Cause != log.BySigner {
				t.Fatalf("the hold is %v", hold)
			}
			mood.Store(false)
			time.Sleep(31 * time.Second)
			equal(t, "the hold", running.Held(), nil)
		}
		after, _ := running.Latest()
		equal(t, "the checkpoint", after, before)
	})
}

func TestAFrozenLogIsNotHeld(t *testing.T) {
	place := storetest.Place{Dir: t.TempDir()}
	running, w := place.Fill(t, 2)
	logged := w.Channel()()
	must(t, w.Send(t.Context(), running.Send, logged))
	running.Stop()
	running = place.Start(t, func(c *log.Config) {
		c.Guard = func(_, _ time.Time) *log.Hold { return &log.Hold{Cause: log.ByClock, Reason: "it is late"} }
	})
	storetest.Refused(t, w.Send(t.Context(), running.Send, logged), "signs nothing for now: it is late")
	_, err := log.ChangeStatus(t.Context(), place.Open(t), func(status *log.Status) error {
		status.Frozen = true
		return nil
	})
	must(t, err)
	must(t, w.Send(t.Context(), running.Send, logged))
	if err := w.Send(t.Context(), running.Send, w.Channel()()); !api.HasCode(err, api.CodeFrozen) || running.Held() != nil {
		t.Errorf("a new note gave %v, and the hold is %v", err, running.Held())
	}
}
