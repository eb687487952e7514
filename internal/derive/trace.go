package derive

// Trace is [Encoding.Distance] for long walks: now and then it tells progress how many steps it
// has taken.
func (e Encoding) Trace(link, target [32]byte, limit uint64, progress func(steps uint64)) (uint64, bool) {
	const stride = 1 << 16
	for steps := uint64(0); ; steps++ {
		if link == target {
			return steps, true
		}
		if steps == limit {
			return 0, false
		}
		if steps%stride == stride-1 {
			progress(steps)
		}
		e.step(&link)
	}
}
