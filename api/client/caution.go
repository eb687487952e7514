package client

import "github.com/seedlog/seedlog/api"

// addCaution adds to the log's refusal what its caller must not do next. A refusal is not signed, and the
// note is: whoever has seen it can log it later, beside a statement that it contradicts.
func addCaution(refusal api.Refusal, refused []api.Statement) {
	for i := range refused {
		if caution := cautionAfter(&refused[i]); caution != "" {
			refusal[len(refusal)-1].Cause += "; the signed note could still be logged, so " + caution
			return
		}
	}
}

func cautionAfter(s *api.Statement) string {
	switch {
	case s.Kind == api.KindCommit:
		return "keep the seed"
	case s.Kind == api.KindStart && s.Salt != "":
		return "keep the seed and never give it another salt: repeat this one, or give the seed up with 0 bets"
	case s.Kind == api.KindReveal:
		return "take no more bets on what it reveals"
	case s.Kind == api.KindAbandon:
		return "take no more bets on the seed"
	}
	return ""
}
