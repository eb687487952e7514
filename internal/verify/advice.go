package verify

import (
	"fmt"

	"github.com/seedlog/seedlog/api"
)

// Next steps that are the same for every front end.
const (
	askWhy         = "Ask the casino why."
	askAndMonitors = askWhy + " Monitors report this."
	mayBeClock     = "A wrong clock would explain it, so this accuses nobody. Ask the casino."
)

// Advice is a next step that each front end words in its own way: with a command, or a part of a page.
type Advice struct {
	Step  Step
	Input Input  // for Give and GiveForHistory
	About string // the operator, hash, rules id, log or parameter that the step concerns

	Successor api.Successor // for TrustSuccessor
}

// Step is what a reader can do next.
type Step uint8

// The steps. The zero Step is none.
const (
	Give           Step = iota + 1 // supply an Input
	GiveForHistory                 // name the column that holds an Input, or supply it for all records
	NameColumn                     // say which column holds the field About, or any field if that is ""
	UseTag                         // About is the operator
	PinFirst
	ListSeeds   // About is the operator
	ReadRules   // About is their id
	AcceptRules // About is their id
	DetectRules
	KeepBundle // About is the hash
	AuditHistory
	AuditWithoutLog
	WalkFurther
	FetchCosigned
	FetchBundle
	ReplayLog
	TrustSuccessor
	PinBeforeDraw
	PinWithoutLog
	GiveLaterHash
	NameCasino
)

// Input is something that a player supplies.
type Input string

// The inputs.
const (
	InputHash       Input = "hash"
	InputOperator   Input = "operator"
	InputRules      Input = "rules"
	InputCasino     Input = "casino"
	InputGame       Input = "game"
	InputParam      Input = "param"
	InputServerSeed Input = "server-seed"
	InputSecretSalt Input = "secret-salt"
	InputClientSeed Input = "client-seed"
	InputSalt       Input = "salt"
	InputRound      Input = "round"
	InputNonce      Input = "nonce"
	InputResult     Input = "result"
)

var inputWords = map[Input]string{
	InputHash: "the hash", InputOperator: "the casino's name", InputRules: "the rules", InputGame: "the game", InputParam: "the parameter",
	InputServerSeed: "the server seed", InputClientSeed: "your client seed", InputSalt: "the salt", InputNonce: "the nonce",
	InputResult: "the result", InputRound: "the beacon's round", InputSecretSalt: "the secret salt",
}

// Words names the input within a sentence.
func (i Input) Words() string { return inputWords[i] }

// Adviser words advice for one front end. Where it returns "", the advice's String serves.
type Adviser func(Advice) string

// String words the advice for any front end.
func (a Advice) String() string {
	switch a.Step {
	case Give, GiveForHistory:
		return "Give " + a.Input.Words() + "."
	case NameColumn:
		return "Say which column holds what."
	case UseTag:
		return "Give the tag that you play under, or give the casino your own."
	case PinFirst, PinWithoutLog:
		return "Next time, pin the hash before you play, and use the client seed that the pin gives you."
	case PinBeforeDraw:
		return "Next time, pin the hash 5 seconds or more before its round is due."
	case GiveLaterHash:
		return "Add the number and the hash of any later game to the revealed seeds, on one line."
	case NameCasino:
		return "Name the casino, or its rules."
	case ListSeeds:
		return "If you did not rotate past it yourself, ask the casino why."
	case ReadRules:
		return "Read the rules " + a.About + "."
	case AcceptRules:
		return "Read the rules " + a.About + ", and name them if you accept them."
	case DetectRules:
		return "Check the rules, and which column holds what."
	case KeepBundle:
		return "Keep the seed's bundle as evidence."
	case AuditHistory:
		return "Check all of this seed's bets together."
	case AuditWithoutLog:
		return "If the casino is in no log, check without one, under the casino's rules."
	case WalkFurther:
		return "It is of another chain, or the chain is longer."
	case FetchCosigned:
		return "Fetch the receipt again, once the log's witnesses have cosigned."
	case FetchBundle:
		return "The seed's bundle does."
	case TrustSuccessor:
		return fmt.Sprintf("The log is frozen, and names a successor at %s. If its owner confirms the key, put it first in your policy: %s",
			a.Successor.URL, a.Successor.Key)
	case ReplayLog:
		return "Run a monitor on the log yourself."
	}
	return ""
}

// MissingError is bad input: a claim lacks something that the verdict needs.
type MissingError struct {
	Input Input
	Name  string // of a parameter
	Why   string
}

func (e *MissingError) Error() string { return e.Why }

func missing(input Input, format string, args ...any) error {
	return &MissingError{Input: input, Why: fmt.Sprintf(format, args...)}
}

// Word returns advice in the front end's words.
func (j *Judge) Word(advice Advice) string {
	if j.Adviser != nil {
		if text := j.Adviser(advice); text != "" {
			return text
		}
	}
	return advice.String()
}

// advised words the advice in checks that are about to be handed out.
func (j *Judge) advised(checks Checks) Checks {
	for i := range checks {
		if check := &checks[i]; check.Advice.Step != 0 && check.Next == "" {
			check.Next = j.Word(check.Advice)
		}
	}
	return checks
}
