package ledger

// Standing is what a count over all seeds needs to know of one.
type Standing struct {
	Operator string
	Commit   uint64 // the entry
	Reveal   uint64 // the entry of the good reveal or a chain's last link, or 0 if there is none
	Skipped  bool   // see Seed
}

// Standing is Seed in brief, and much quicker for a seed that is revealed.
func (s *State) Standing(id SeedID) Standing {
	record := s.seed(id)
	standing := Standing{Operator: s.owner(record).name, Commit: uint64(record.commit.entry)}
	if record.flags&hasReveal != 0 {
		standing.Reveal = uint64(record.reveal.entry)
		standing.Skipped = !s.isStarted(id) && s.servedNoBets(id)
		return standing
	}
	view, _ := s.Seed(id, Everything)
	standing.Skipped = view.Skipped
	if view.Reveal != nil {
		standing.Reveal = view.Reveal.Entry
	}
	return standing
}

// LacksReveal reports whether a seed has no good reveal, or is a chain that was abandoned after its
// last link. It does not say whether a reveal is due.
func (s *State) LacksReveal(id SeedID) bool {
	more := s.extraOf(id)
	if len(more.links) == 0 || len(more.abandons) == 0 {
		return !s.isRevealed(id)
	}
	link, abandon := more.links[len(more.links)-1], more.abandons[0]
	return link.position().Before(abandon.position())
}
