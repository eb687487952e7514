package httpapi

import "net/http"

const (
	// maxFavoured bounds the parties that a gate remembers for their good work.
	maxFavoured = 1024
	// favouredEach is how many connections such a party may have for its next to go first.
	favouredEach = 32
)

// Favour says that a request has done what no flood can, such as a signed write. Later connections
// of its party then pass a crowd, even one whose parties have as few connections each.
func Favour(r *http.Request) {
	c, isGated := r.Context().Value(connKey{}).(*conn)
	if isGated && !c.hasEarnedFavour.Swap(true) {
		c.gate.favoured.Add(c.party, struct{}{})
	}
}

// offerFavour marks a new connection of a favoured party, while such connections fit in the reserve. It needs the lock.
func (g *gate) offerFavour(c *conn) {
	if g.favouredConns < g.reserve() && g.byParty[c.party] < favouredEach && g.favoured.Contains(c.party) {
		c.isFavoured = true
		g.favouredConns++
	}
}
