package monitor

// Held counts what the monitor keeps in memory about seeds.
func (m *Monitor) Held() int {
	return len(m.owed) + len(m.suspects) + len(m.shelved) + len(m.disputes) + len(m.news) +
		len(m.excused) + len(m.shared) + len(m.answered) + len(m.salted)
}

// StoredSuspects counts those in the state's rows.
func (m *Monitor) StoredSuspects() int { return m.storedSuspects }
