package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/verify"
)

// advise words the judge's advice with commands and flags. A command to copy comes last, after a colon: see wrap.
func advise(advice verify.Advice) string {
	switch advice.Step {
	case verify.Give:
		return "Give " + advice.Input.Words() + " with " + flagOf(advice.Input, advice.About) + "."
	case verify.GiveForHistory:
		return adviseOnHistory(advice)
	case verify.NameColumn:
		return "Name the right column with --column " + cmp.Or(advice.About, "FIELD") + "=HEADER."
	case verify.UseTag:
		return "Give the tag that you play under with --tag, or give the casino your own: logcli tag " + advice.About
	case verify.PinFirst:
		return "Next time, run logcli pin on the hash before you play, and use the client seed that it prints."
	case verify.PinWithoutLog:
		return "Next time, run logcli pin --offline on the hash before you play, and use the client seed that it prints."
	case verify.PinBeforeDraw:
		return "Next time, run logcli pin on the hash 5 seconds or more before its round is due."
	case verify.GiveLaterHash:
		return "Put the number and the hash of any later game on one line of a file, and give that with --seeds."
	case verify.NameCasino:
		return "Name it with --casino NAME, or its rules with --rules. See which are known: logcli casinos list"
	case verify.ListSeeds:
		return "See which seeds were skipped: logcli seeds " + advice.About
	case verify.ReadRules:
		return "Read the rules: logcli rules show " + advice.About
	case verify.AcceptRules:
		return "If you accept the formula, name its id with --rules. Read it first: logcli rules show " + advice.About
	case verify.DetectRules:
		return "Check the columns, and find the rules from a known bet: logcli rules detect"
	case verify.KeepBundle:
		return "Keep the evidence: logcli proof " + advice.About + " --full --out seed.bundle"
	case verify.AuditHistory:
		return "Check a complete export of this seed's bets with logcli audit."
	case verify.AuditWithoutLog:
		return "If the casino is in no log, give verify the --server-seed and --rules, or audit with --offline."
	case verify.WalkFurther:
		return "It is of another chain, or the chain is longer: logcli roll follows it as far as --max-links."
	case verify.FetchCosigned:
		return "Fetch a cosigned receipt with logcli proof."
	case verify.FetchBundle:
		return "A bundle does: logcli proof HASH --full"
	case verify.TrustSuccessor:
		return "The log is frozen, and names a successor. If its owner confirms the key, trust that too: " + commandToTrust(advice.Successor)
	case verify.ReplayLog:
		return "Replay the log yourself: logcli monitor --once"
	}
	return ""
}

func commandToTrust(successor api.Successor) string {
	return "logcli trust " + words.Quoted(successor.URL) + " --successor --key " + words.Quoted(successor.Key.String())
}

func adviseOnHistory(advice verify.Advice) string {
	switch advice.Input {
	case verify.InputServerSeed:
		return "Rotate your seed at the casino, and give the revealed one with --seeds FILE."
	case verify.InputNonce:
		return "Name the nonce's column with --column nonce=HEADER."
	case verify.InputRound:
		return "Name the column of the beacon's round with --column round=HEADER. For a hash chain, give its one round with --round."
	case verify.InputRules, verify.InputParam:
		return "Give " + advice.Input.Words() + " with " + flagOf(advice.Input, advice.About) + "."
	case verify.InputHash:
		return "Give the hash with --hash, or name its column with --column hash=HEADER. For a crash game, --operator may find its chain. " +
			"With --hash, audit one seed or chain at a time."
	}
	return fmt.Sprintf("Give %s with %s, or name its column with --column %s=HEADER.",
		advice.Input.Words(), flagOf(advice.Input, ""), advice.Input)
}

func flagOf(input verify.Input, param string) string {
	switch input {
	case verify.InputParam:
		return "--param " + param + "=VALUE"
	case verify.InputResult:
		return "--expect"
	}
	return "--" + string(input)
}

// withFlag names the flag where an error is that an input is missing.
func withFlag(err error) error {
	if lack, lacks := errors.AsType[*verify.MissingError](err); lacks {
		return fmt.Errorf("%s is missing: %w", flagOf(lack.Input, lack.Name), err)
	}
	return err
}
