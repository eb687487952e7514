package httpapi

import "time"

const (
	// lobbyFactor is how many connections may wait for each that may be served.
	lobbyFactor = 2
	// lobbyTime is how long a connection is safe in a full lobby. Meanwhile new ones stay in the kernel's backlog.
	lobbyTime = time.Second
	// After trouble, crowding parties get one new connection in each slowestPace, and twice as many with each paceStep.
	slowestPace = 4 * time.Millisecond
	paceStep    = time.Second
	// paceBurst is the unused time that the pace saves up.
	paceBurst = sweepInterval
)

// lobby holds the connections that have been accepted, and are not served yet. There they cost
// next to nothing, and unlike in the kernel's backlog, a newcomer need not stand behind a flood.
type lobby struct {
	preferred []*conn // of proxies, and modest or favoured parties: first come, first served
	crowd     []*conn // the newest goes first, as its client is the likeliest to be there still

	lastTrouble time.Time // when a connection was closed for want of room or time
	nextTurn    time.Time // of the crowd
}

func (l *lobby) size() int { return len(l.preferred) + len(l.crowd) }

func (l *lobby) add(c *conn, isPreferred bool) {
	if isPreferred {
		l.preferred = append(l.preferred, c)
	} else {
		l.crowd = append(l.crowd, c)
	}
}

// promote moves out of the crowd those whose party has become modest by comparison.
func (l *lobby) promote(isPreferred func(*conn) bool) {
	var promoted, crowd []*conn
	for _, c := range l.crowd {
		if isPreferred(c) {
			promoted = append(promoted, c)
		} else {
			crowd = append(crowd, c)
		}
	}
	l.preferred, l.crowd = append(l.preferred, promoted...), crowd
}

// nextOfCrowd removes the connection whose turn has come, or returns nil.
func (l *lobby) nextOfCrowd(now time.Time) *conn {
	if len(l.crowd) == 0 || now.Before(l.nextTurn) {
		return nil
	}
	if earliest := now.Add(-paceBurst); l.nextTurn.Before(earliest) {
		l.nextTurn = earliest
	}
	l.nextTurn = l.nextTurn.Add(slowestPace >> (now.Sub(l.lastTrouble) / paceStep))
	newest := l.crowd[len(l.crowd)-1]
	l.crowd = l.crowd[:len(l.crowd)-1]
	return newest
}

// dropOldest removes the crowd's oldest connection, or returns nil if that is still safe.
func (l *lobby) dropOldest(age time.Duration) *conn {
	if len(l.crowd) == 0 || l.crowd[0].stalled(age) < lobbyTime {
		return nil
	}
	return takeFirst(&l.crowd)
}

func takeFirst(queue *[]*conn) *conn {
	first := (*queue)[0]
	*queue = (*queue)[1:]
	return first
}
