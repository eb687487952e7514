package verify

import (
	"math"
	"slices"
	"time"

	"github.com/seedlog/seedlog/internal/present/words"
)

const (
	clockSlack      = 5 * time.Minute // between a casino's or a player's clock and the log's
	zoneSlack       = 14 * time.Hour  // between UTC and any local time
	concurrentSlack = 5               // seconds by which bets that were placed together may be out of order

	minute, hour, day = 60, 60 * 60, 24 * 60 * 60 // in a Moment's unit
)

// Moment is the time of a bet by the player's record. The zero Moment is unknown.
type Moment struct {
	Unix       int64
	HasZone    bool  // otherwise Unix takes a local time for UTC
	IsPlacing  bool  // the record says that this is when the bet was placed, and not when it was settled or saved
	HasSeconds bool  // its record is known to show them, so a whole minute is no rounding
	Days       uint8 // by which it may be off either way, as a date alone or an ambiguous one is
}

// String says when, and no more exactly than the record does.
func (m Moment) String() string {
	at := time.Unix(m.Unix, 0).UTC()
	switch {
	case m.Days > 2:
		return "on a date that reads in two ways"
	case m.Days > 0:
		return "around " + at.Format(time.DateOnly)
	case !m.HasZone:
		return "on " + at.Format(time.DateTime) + " local time"
	}
	return "on " + words.When(at)
}

func (m Moment) isExact() bool { return m.Unix != 0 && m.HasZone && m.Days == 0 }

func (m Moment) earliest() int64 { return m.Unix - int64(m.Days)*day }

func (m Moment) latest() int64 {
	if m.Days == 0 && m.Unix%minute == 0 && !m.HasSeconds { // the record may lack the seconds
		return m.Unix + minute - 1
	}
	return m.Unix + int64(m.Days)*day
}

// bounds returns the first and the last second that the moment may mean.
func (m Moment) bounds() (first, last int64) {
	if m.isExact() {
		return m.Unix, m.latest()
	}
	return m.Unix - m.slack(), m.Unix + m.slack()
}

func (m Moment) slack() int64 {
	slack := clockSlack + time.Duration(m.Days)*24*time.Hour
	if !m.HasZone {
		slack += zoneSlack
	}
	return int64(slack / time.Second)
}

func (m Moment) isWellBefore(t time.Time) bool { return m.Unix+m.slack() < t.Unix() }

func (m Moment) isWellAfter(t time.Time) bool { return m.Unix-m.slack() > t.Unix() }

// IsApartFrom reports whether two clocks that are a little out cannot have meant the same moment.
func (m Moment) IsApartFrom(other Moment) bool {
	return m.Unix != 0 && other.Unix != 0 && max(m.Unix-other.Unix, other.Unix-m.Unix) > max(m.slack(), other.slack())
}

// MayBe reports whether one reading of one clock could have been written in both ways.
func (m Moment) MayBe(other Moment) bool {
	if m.Unix == 0 || other.Unix == 0 {
		return true
	}
	if m.IsApartFrom(other) {
		return false
	}
	if !m.HasZone || !other.HasZone {
		const zoneStep = 15 * minute
		other.Unix += int64(math.Round(float64(m.Unix-other.Unix)/zoneStep)) * zoneStep
	}
	return m.earliest() <= other.latest()+concurrentSlack && other.earliest() <= m.latest()+concurrentSlack
}

// leavesOrderOpen reports whether a record is too coarse to show that this moment came before a later one.
func (m Moment) leavesOrderOpen(later Moment) bool {
	isCoarse := m.earliest() < m.latest() || later.earliest() < later.latest()
	return m.Unix == 0 || later.Unix == 0 || (isCoarse && m.latest() >= later.earliest())
}

// NeedsTwoZones reports whether two local times can be one moment only in different places.
func (m Moment) NeedsTwoZones(other Moment) bool {
	areLocal := m.Unix != 0 && other.Unix != 0 && !m.HasZone && !other.HasZone
	return areLocal && (m.earliest() > other.latest()+minute || other.earliest() > m.latest()+minute)
}

// mayFollowClockChange reports whether a local time lies in the hours in which summer time ends.
func (m Moment) mayFollowClockChange() bool {
	at := time.Unix(m.Unix, 0).UTC().Add(time.Hour) // some countries go back to 23:00 on the Saturday
	months := []time.Month{time.March, time.April, time.October, time.November}
	return !m.HasZone && slices.Contains(months, at.Month()) && at.Weekday() == time.Sunday && at.Hour() < 6
}

// style is a set of the ways in which bets are dated. Times in two styles cannot be held closely against each other.
type style uint8

const (
	undated style = 1 << iota
	byDay
	byLocalClock
	byZonedClock
)

func (m Moment) style() style {
	switch {
	case m.Unix == 0:
		return undated
	case m.Days > 0:
		return byDay
	case m.HasZone:
		return byZonedClock
	}
	return byLocalClock
}

func (s style) isMixed() bool { return s&(s-1) != 0 }

// sequence follows the times of bets in the order in which they had to be served.
type sequence struct {
	zoned, local  int64 // the latest of each sort so far
	wentBack      bool  // for the end of summer time
	needsRounding bool  // a time is in step only if it alone in its record lacks the seconds
}

// join goes on from whichever of the two has got further.
func (s *sequence) join(other sequence) {
	s.zoned = max(s.zoned, other.zoned)
	isFurther := other.local > s.local
	if s.wentBack != other.wentBack && max(s.local-other.local, other.local-s.local) <= hour {
		isFurther = other.wentBack
	}
	if isFurther {
		s.local, s.wentBack = other.local, other.wentBack
	}
}

// isOutOfStepWith takes the times of the next bets, which may be in any order among themselves.
func (s *sequence) isOutOfStepWith(next *period) bool {
	if next.first.Unix == 0 {
		return false
	}
	isEarly := s.isOutOfStep(next.first)
	return (next.last != next.first && s.isOutOfStep(next.last)) || isEarly
}

// isOutOfStep takes the next bet's time, and reports whether it is before that of an earlier one.
func (s *sequence) isOutOfStep(at Moment) bool {
	alike, unlike := &s.local, s.zoned
	if at.HasZone {
		alike, unlike = &s.zoned, s.local
	}
	latest := at.latest() + concurrentSlack
	switch {
	case latest+int64(zoneSlack/time.Second) < unlike:
		return true
	case latest >= *alike:
		s.wentBack = s.wentBack && (at.HasZone || at.mayFollowClockChange()) // a history may outlast many summers
		*alike = max(*alike, at.earliest())
	case at.HasSeconds && at.Days == 0 && at.Unix%minute == 0 && latest+minute > *alike:
		s.needsRounding = true
	case !s.wentBack && latest+hour >= *alike && at.mayFollowClockChange():
		s.wentBack = true
		*alike = at.earliest()
	default:
		return true
	}
	return false
}
