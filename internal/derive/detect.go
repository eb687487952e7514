package derive

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxObservations = 1000
	maxSettings     = 4096    // combinations of parameters that Detect tries for one game
	maxGamesBack    = 100_000 // links that Detect walks to an earlier game
)

// Observation is a result that a casino showed.
type Observation struct {
	Nonce  uint64
	Result string
}

// ParseObservations reads results, each "RESULT" or "NONCE=RESULT". One without a nonce follows
// the one before it, or has the first nonce.
func ParseObservations(texts []string, first uint64) ([]Observation, error) {
	if len(texts) == 0 || len(texts) > maxObservations {
		return nil, fmt.Errorf("give 1 to %d results that the casino showed", maxObservations)
	}
	var seen []Observation
	next := first
	for _, result := range texts {
		if before, after, ok := strings.Cut(result, "="); ok {
			nonce, err := strconv.ParseUint(strings.TrimSpace(before), 10, 64)
			if err != nil {
				return nil, fmt.Errorf("%.50q has no nonce before its =: write it as 38=97.86", result)
			}
			next, result = nonce, after
		}
		if strings.TrimSpace(result) == "" {
			return nil, errors.New("one of the results is empty")
		}
		seen = append(seen, Observation{next, result})
		next++
	}
	return seen, nil
}

// Fit is a built-in game that gives every observed result.
type Fit struct {
	Game   *Game
	Params map[string]string // given or found
	Salt   string            // if it was found
	Shift  int               // what had to be added to every nonce: -1, 0 or 1
	Chance float64           // that unrelated seeds would fit as well: a cautious estimate
}

// Detect returns the built-in games that give all the observed results, the most telling first.
// It searches whole-number parameters that are not given, and nonces that are off by one. For a
// chain the nonces are game numbers, and the server seed is the hash of the latest game.
// If no salt is given, it tries those that knownSalts gives for the rules. That may be nil.
func Detect(in Inputs, seen []Observation, knownSalts func(*Rules) []string) []Fit {
	var fits []Fit
	for _, rules := range Builtins() {
		salts := []string{""}
		if in.Salt == "" && knownSalts != nil {
			salts = append(salts, knownSalts(rules)...)
		}
		for _, name := range rules.Games() {
			for _, salt := range salts {
				salted := in
				salted.Salt = cmp.Or(in.Salt, salt)
				if fit, ok := rules.games[name].fit(salted, seen); ok {
					fit.Salt = salt
					fits = append(fits, fit)
					break
				}
			}
		}
	}
	slices.SortStableFunc(fits, func(a, b Fit) int {
		return cmp.Or(cmp.Compare(a.Shift*a.Shift, b.Shift*b.Shift), cmp.Compare(a.Chance, b.Chance))
	})
	return fits
}

func (g *Game) fit(in Inputs, seen []Observation) (Fit, bool) {
	shifts := []int{0}
	if g.UsesNonce() {
		shifts = []int{0, 1, -1}
	}
	settings := g.settings(in.Params)
	for _, shift := range shifts {
		for _, in.Params = range settings {
			if g.givesAll(in, seen, shift) {
				return Fit{Game: g, Params: in.Params, Shift: shift, Chance: g.chanceOfAll(in, seen)}, true
			}
		}
	}
	return Fit{}, false
}

// settings lists the combinations of parameters to try, or none if there are too many.
func (g *Game) settings(given map[string]string) []map[string]string {
	settings := []map[string]string{{}}
	for _, param := range g.params {
		values := []string{given[param.Name]}
		if values[0] == "" {
			if param.Text || int64(len(settings))*(param.Max-param.Min+1) > maxSettings {
				return nil
			}
			values = nil
			for value := param.Min; value <= param.Max; value++ {
				values = append(values, strconv.FormatInt(value, 10))
			}
		}
		var longer []map[string]string
		for _, setting := range settings {
			for _, value := range values {
				setting[param.Name] = value
				longer = append(longer, maps.Clone(setting))
			}
		}
		settings = longer
	}
	return settings
}

func (g *Game) givesAll(in Inputs, seen []Observation, shift int) bool {
	if g.rules.envelope.Kind == Chain {
		return g.chainGivesAll(in, seen)
	}
	return !slices.ContainsFunc(seen, func(o Observation) bool {
		wraps := shift < 0 && o.Nonce == 0 || shift > 0 && o.Nonce == math.MaxUint64
		return wraps || !g.gives(in, o.Nonce+uint64(shift), o.Result)
	})
}

func (g *Game) chainGivesAll(in Inputs, seen []Observation) bool {
	decoded, err := hex.DecodeString(in.ServerSeed)
	if err != nil || len(decoded) != 32 {
		return false
	}
	latestFirst := slices.SortedFunc(slices.Values(seen), func(a, b Observation) int { return cmp.Compare(b.Nonce, a.Nonce) })
	link, latest := [32]byte(decoded), latestFirst[0].Nonce
	at := latest
	for _, o := range latestFirst {
		if latest-o.Nonce > maxGamesBack {
			return false
		}
		link, at = g.rules.envelope.Commit.Walk(link, at-o.Nonce), o.Nonce
		in.ServerSeed = hex.EncodeToString(link[:])
		if !g.gives(in, 0, o.Result) {
			return false
		}
	}
	return true
}

func (g *Game) chanceOfAll(in Inputs, seen []Observation) float64 {
	const negligible = 1e-12
	chance, counted := 1.0, map[uint64]bool{}
	for _, o := range seen {
		if !g.UsesNonce() && g.rules.envelope.Kind == Pair {
			o.Nonce = 0 // they are all one roll
		}
		if !counted[o.Nonce] && chance > negligible {
			counted[o.Nonce] = true
			hits, trials := g.chanceHits(in, o.Result)
			chance *= float64(hits+1) / float64(trials+1)
		}
	}
	return max(chance, negligible)
}

// WithCommitment drops the fits under whose rules the seed does not open the hash. Chains stay,
// and so do salted rules if their salt is not given.
func WithCommitment(fits []Fit, hash [32]byte, seed, secretSalt string) []Fit {
	return slices.DeleteFunc(fits, func(fit Fit) bool {
		envelope := fit.Game.Rules().Envelope()
		if envelope.Salted() && secretSalt == "" {
			return OpensInAnyEncoding(hash, seed) // then the hash has no salt
		}
		return envelope.Kind == Pair && !envelope.Opens(hash, seed, secretSalt)
	})
}
