package monitor_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/monitor/alert"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// chat is a sink on a fakeLog's clock.
type chat struct {
	*alert.Courier
	log   *fakeLog
	down  bool
	taken []alert.Alert
}

func (l *fakeLog) newChat(w *watcher) *chat {
	c := &chat{log: l}
	c.connect(w)
	return c
}

func (c *chat) connect(w *watcher) {
	sink := alert.Sink{Name: "chat", Send: func(_ context.Context, one alert.Alert) error {
		if c.down {
			return errors.New("down")
		}
		c.taken = append(c.taken, one)
		return nil
	}}
	c.Courier = alert.New(alert.Config{Store: w.Store, Sinks: []alert.Sink{sink}, Warn: func(error) {}, Now: w.config.Now})
}

// read lets a burst end, and returns what has come since the last time, but for notices.
func (c *chat) read() string {
	c.Deliver(c.log.t.Context())
	c.log.wait(time.Second)
	c.Deliver(c.log.t.Context())
	var posts []string
	for _, one := range c.taken {
		if one.Type != monitor.Notice {
			posts = append(posts, fmt.Sprint(one.Count, " ", one.Type, " ", one.Kind, " ", one.Operator))
		}
	}
	c.taken = nil
	return fmt.Sprintf("%q", posts)
}

func TestOneIncidentIsOneAlert(t *testing.T) {
	log := newFakeLog(t)
	casino, other, w := log.admit("casino"), log.admit("other"), log.watch()
	room := log.newChat(w)
	var reveals []api.Statement
	casino.many(150, func(fresh seed, commit api.Statement) []api.Statement {
		reveals = append(reveals, fresh.reveal())
		return abandoned(fresh, commit)
	})
	other.retire("a")
	log.wait(time.Hour)
	logtest.Must(t, w.Sync(t.Context()))
	equal(t, "the posts", room.read(), `["1 finding unrevealed other" "150 finding unrevealed casino"]`)

	casino.sendAll(reveals)
	logtest.Must(t, w.Sync(t.Context()))
	equal(t, "the posts", room.read(), `["150 closed unrevealed casino"]`)
	w.restart()
	room.connect(w)
	equal(t, "the posts after a restart", room.read(), `[]`)
}

func TestALastingIncidentIsPostedEverMoreRarelyAndLosesNothing(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	room := log.newChat(w)
	for i := range 120 { // two hours
		casino.send(casino.commit(fmt.Sprint(i), 0).wrongReveal())
		logtest.Must(t, w.Sync(t.Context()))
		room.Deliver(t.Context())
		log.wait(time.Minute)
	}
	w.restart()
	room.connect(w)
	room.Start()
	logtest.Must(t, room.Finish(t.Context()))
	equal(t, "the posts", room.read(), fmt.Sprintf("%q", []string{
		"1 finding mismatch casino", "1 finding mismatch casino", "10 finding mismatch casino", "60 finding mismatch casino", "48 finding mismatch casino",
	}))
}

func TestAForkJumpsTheQueue(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	room := log.newChat(w)
	room.down = true
	casino.send(casino.commit("a", 0).wrongReveal())
	w.expect("mismatch")
	room.Deliver(t.Context())

	log.rewind(3)
	casino.pad(3)
	w.expectProblem(trust.ErrFork, "fork")
	room.down = false
	room.Deliver(t.Context()) // within the pause after a failure
	equal(t, "the fork's place", slices.IndexFunc(room.taken, func(one alert.Alert) bool { return one.Kind == "fork" }), 0)
	equal(t, "the posts", room.read(), `["1 finding fork " "1 finding mismatch casino"]`)
}
