package ledger

import (
	"slices"

	"github.com/seedlog/seedlog/api"
)

// notice is a freeze or a thaw. Their numbers rise, so that nobody can send an old one again.
type notice struct {
	at        Position
	number    uint64
	frozen    bool
	successor api.Successor // zero if it names none
}

func (e *effect) notice() notice {
	n := notice{at: e.position(), number: e.number, frozen: e.kind == freezeLog}
	if e.key != nil {
		n.successor = api.Successor{Key: *e.key, URL: e.url}
	}
	return n
}

func (s *State) announce(st *step) *refusal {
	e := effect{kind: freezeLog, number: st.Seq, key: st.Key, url: st.URL}
	if st.Kind == api.KindThaw {
		e.kind = thawLog
	}
	said := e.notice()
	for _, n := range s.notices {
		said.at = n.at
		if said == n {
			st.outcome.First = n.at
			return nil
		}
	}
	switch freezes := s.Freezes(); {
	case st.Seq < freezes.Next:
		return refuse(api.CodeSequenceTaken, "this needs a number above that of the last freeze or thaw: the next is %d", freezes.Next)
	case e.kind == thawLog && !freezes.IsFrozen():
		return refuse(api.CodeOutOfOrder, "the log is not frozen")
	case len(s.notices) >= MaxFreezes:
		return refuse(api.CodeLimit, "a log has at most %d freezes and thaws", MaxFreezes)
	}
	s.accept(st, e)
	return nil
}

// Freezes is what a log's freeze and thaw statements add up to.
type Freezes struct {
	Spans     []Span
	Successor *api.Successor // what the last freeze names, unless the log has thawed since
	Next      uint64         // the lowest number that another freeze or thaw can have
}

// Span is a time in which the log was frozen: the entries of a freeze, and of the thaw that ended it.
type Span struct {
	From, To uint64 // To is Everything while it lasts
}

// IsFrozen reports whether the last span still lasts.
func (f Freezes) IsFrozen() bool { return len(f.Spans) > 0 && f.Spans[len(f.Spans)-1].To == Everything }

// Freezes tells when the log was frozen. Every look-up that holds keys holds all that this needs.
func (r *registry) Freezes() (f Freezes) {
	for _, n := range r.notices {
		f.Successor, f.Next = nil, n.number+1
		if n.successor.URL != "" {
			f.Successor = &n.successor
		}
		if !n.frozen {
			f.Spans[len(f.Spans)-1].To = n.at.Entry
		} else if !f.IsFrozen() {
			f.Spans = append(f.Spans, Span{n.at.Entry, Everything})
		}
	}
	return f
}

// SuccessorsBefore returns the keys of the logs that the freezes before an entry have named, thawed or not.
func (r *registry) SuccessorsBefore(entry uint64) (named []api.Key) {
	for _, n := range r.notices {
		if n.at.Entry < entry && n.successor.URL != "" {
			named = append(named, n.successor.Key)
		}
	}
	return named
}

// IsShutOut reports whether a freeze keeps the log from taking a note that says something new. The
// log asks before it applies one; a replay does not. Keys can still be disputed, and the log still speaks.
func (s *State) IsShutOut(note *api.Note) bool {
	return len(s.notices) > 0 && s.notices[len(s.notices)-1].frozen && FreezeBars(note)
}

// FreezeBars reports whether a frozen log has to refuse the note, if it is new.
func FreezeBars(note *api.Note) bool {
	isBarred := func(s api.Statement) bool { return !s.IsAboutKey() || s.Kind == api.KindAdmit }
	return note.Signer != api.TheLog && slices.ContainsFunc(note.Statements, isBarred)
}

// Repeat is Apply for a log that takes nothing new. It still finds the statements that are logged.
func (s *State) Repeat(b *Batch, index uint64) (Result, error) {
	result, err := s.Apply(b, index)
	if result.Logged == 0 {
		return result, err
	}
	s.revertEntry()
	if successor := s.Freezes().Successor; successor != nil {
		return Result{}, api.Errorf(api.CodeFrozen, "the log is frozen and takes no new statements: use its successor, at %s", successor.URL)
	}
	return Result{}, api.Errorf(api.CodeFrozen, "the log is frozen and takes no new statements: use its successor")
}
