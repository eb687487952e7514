package verifier

import (
	"context"
	"fmt"
	"strconv"

	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// maxPrevious is how many earlier games of a chain a page lists.
const maxPrevious = 1000

// roll is logcli roll: it asks no log, and says what that leaves unproven.
func (v *Verifier) roll(ctx context.Context, request Request) (*Answer, error) {
	at, err := v.venueOf(request.Fields)
	if err != nil {
		return nil, err
	}
	if at == (venue{}) {
		return hashAlone(request.Fields)
	}
	answer, err := v.rollAt(ctx, at, request)
	if err != nil {
		answer = problem(err)
	}
	answer.Games = at.offers(request.Fields.word("game"))
	return answer, nil
}

// hashAlone holds a seed against its hash, which needs no rules. A result would, so it must not pass as checked.
func hashAlone(fields Fields) (*Answer, error) {
	if fields.word("hash") == "" || fields.word("expect") != "" {
		return nil, errNoVenue
	}
	hash, err := derive.ParseAnyHash(fields["hash"])
	if err != nil {
		return nil, err
	}
	judge := &verify.Judge{Adviser: adviseOnVenue}
	verdict, err := judge.HashAlone(hash, fields["server_seed"], fields["secret_salt"])
	if err != nil {
		return nil, err
	}
	return verdictAnswer(verdict.Ruling, verdict.Checks), nil
}

func (r Request) claimAt(at venue) (verify.Claim, error) {
	claim, err := r.claim()
	claim.Casino, claim.Rules = at.profile, at.rules
	return claim, err
}

func (v *Verifier) rollAt(ctx context.Context, at venue, request Request) (*Answer, error) {
	claim, err := request.claimAt(at)
	if err != nil {
		return nil, err
	}
	if claim.Game == "" && len(at.games()) > 1 {
		return nil, &verify.MissingError{Input: verify.InputGame}
	}
	judge := v.offlineJudge()
	unbriefed := v.kept.BriefOffline(judge) // a roll needs no storage
	verdict, err := judge.Unlogged(ctx, claim)
	if err != nil {
		return nil, err
	}
	answer, err := betAnswer(verdict, claim)
	if err != nil {
		return nil, err
	}
	if verdict.IsCalculation {
		answer.State, answer.Grade, answer.Checks = Note, 0, listed(verdict.Caveats())
		answer.Headline = "Derived without a log"
		answer.Detail = "This shows what the seeds give. It checked no commitment: enter the hash for that."
	}
	if unbriefed != nil {
		answer.Detail += "\n\n" + words.Sentence("your pins were left out: "+unbriefed.Error())
	}
	if count := request.Fields.word("previous"); count != "" {
		err = answer.addPrevious(verdict, count)
	}
	return answer, err
}

// addPrevious lists a chain's game, and so many before it.
func (a *Answer) addPrevious(verdict *verify.Verdict, typed string) error {
	count, err := strconv.ParseUint(typed, 10, 64)
	if err != nil || count > maxPrevious {
		return fmt.Errorf("under “Earlier games”, enter a number up to %s", words.Grouped(maxPrevious))
	}
	games, err := verdict.Previous(count)
	if err != nil {
		return err
	}
	for game, err := range games {
		if err != nil { // the games up to here stand
			a.Detail += "\n\n" + words.Sentence(err.Error())
			break
		}
		past := PastGame{Name: fmt.Sprint(game.Back, " back"), Outcome: game.Outcome.String(), Hash: game.Hash.String()}
		if game.Number > 0 {
			past.Name = fmt.Sprint("game ", game.Number)
		}
		a.Previous = append(a.Previous, past)
	}
	return nil
}
