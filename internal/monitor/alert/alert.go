// Package alert hands a monitor's events to the places where people will see them, at least once. What
// a sink has not taken stays in the monitor's store, also across restarts.
//
// Events of one type and kind about one operator are a topic. A topic's first alert goes out at once.
// Those that follow wait ever longer, and each stands for all the events that have come meanwhile.
package alert

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/seedlog/seedlog/internal/monitor"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// sendTimeout bounds one attempt.
const sendTimeout = 30 * time.Second

// Alert stands for some events of one topic, and has the fields of the first.
type Alert struct {
	monitor.Event
	Count int      `json:"count"`
	IDs   []string `json:"ids,omitempty"` // of the first maxIDs, if there are several
	Link  string   `json:"link,omitempty"`
}

// Title names the alert in a few words.
func (a Alert) Title() string {
	if a.Count > 1 {
		return fmt.Sprintf("%s (%s times)", a.Event.Title(), words.Grouped(a.Count))
	}
	return a.Event.Title()
}

// Sink is a place that takes alerts.
type Sink struct {
	Name string
	Send func(context.Context, Alert) error
	// IsRecord marks one that takes every event by itself, in order and without delay.
	IsRecord bool
}

// Shared returns the sink for the couriers of several logs: it gets one alert at a time.
func (s Sink) Shared() Sink {
	var turn sync.Mutex
	send := s.Send
	s.Send = func(ctx context.Context, alert Alert) error {
		turn.Lock()
		defer turn.Unlock()
		return send(ctx, alert)
	}
	return s
}

func (s Sink) attempt(ctx context.Context, alert Alert) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err := s.Send(ctx, alert); err != nil {
		return fmt.Errorf("the %s did not take an alert: %w", s.Name, err)
	}
	return nil
}

// Test sends one made-up alert to each sink, once.
func Test(ctx context.Context, origin, link string, now time.Time, sinks []Sink) (err error) {
	event := monitor.Event{
		Type: monitor.Test, Time: now.UTC().Truncate(time.Millisecond), ID: "test", Claim: evidence.Claim{Kind: "test", Log: origin},
		Summary: "Alerts about the log " + origin + " will arrive here. Nothing is wrong.",
	}
	for _, sink := range sinks {
		err = errors.Join(err, sink.attempt(ctx, Alert{Event: event, Count: 1, Link: link}))
	}
	return err
}
