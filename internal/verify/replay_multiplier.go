package verify

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/seedlog/seedlog/internal/derive"
)

// CompareMultiplier is Compare for a result that is what the outcome pays. It agrees only in part
// where a choice of the player's, such as the risk, is not known.
func (r *Replay) CompareMultiplier(nonce uint64, result string, teller *derive.Teller) (derive.Outcome, Agreement, error) {
	outcome, err := r.Roll(nonce)
	switch {
	case err != nil:
		return outcome, NotCompared, err
	case teller == nil || !teller.CouldShow(result):
		return outcome, NotCompared, ResultError{errors.New("the pay table has no such multiplier")}
	case !teller.Shows(outcome, result):
		return outcome, Differs, nil
	case len(teller.Missing()) > 0:
		return outcome, SameInPart, nil
	}
	return outcome, Same, nil
}

// MultiplierDifference is Difference for such a result.
func MultiplierDifference(outcome derive.Outcome, result string, teller *derive.Teller) string {
	var prizes []string
	for _, prize := range teller.Prizes(outcome) {
		prizes = append(prizes, strconv.FormatFloat(prize.Multiplier, 'f', -1, 64)+"x")
	}
	return fmt.Sprintf("the seed gives %s, which pays %s, and your record says %.80s", outcome, strings.Join(prizes, " or "), result)
}

// IsBound reports whether a result only says that a crash round ended before a point, or got as far.
func IsBound(result string) bool {
	return strings.HasPrefix(result, "<") || strings.HasPrefix(result, ">=")
}
