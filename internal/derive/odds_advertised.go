package derive

import "slices"

// IsBelowAdvertised reports whether a return, with its standard error, is less than a casino
// advertises by more than the rounding of its multipliers explains.
func IsBelowAdvertised(actual, standardError, advertised float64) bool {
	const rounding = 0.005
	return actual+4*standardError < advertised-rounding
}

// StopsAnyTime reports whether a player may end a round when they like, as in mines and crash.
func (t *PayTable) StopsAnyTime() bool {
	return t.doc.Early || slices.Contains([]string{"mines", "climb", "steps", "product"}, t.doc.Kind)
}
