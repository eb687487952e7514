package verifier

import (
	"cmp"
	"fmt"

	"github.com/seedlog/seedlog/internal/verify"
)

const venueField = "“Casino or rules”"

var fieldNames = map[verify.Input]string{
	verify.InputHash: "“Server seed hash”", verify.InputOperator: "“Casino”", verify.InputRules: "“Rules”",
	verify.InputGame:  "“Game”",
	verify.InputParam: "the game's settings", verify.InputServerSeed: "“Server seed”", verify.InputClientSeed: "“Client seed”",
	verify.InputSalt: "“Salt”", verify.InputNonce: "“Nonce”", verify.InputResult: "“Result”", verify.InputRound: "“Beacon round”",
	verify.InputSecretSalt: "“Secret salt”",
}

// advise words the judge's advice with the parts of the page.
func advise(advice verify.Advice) string {
	switch advice.Step {
	case verify.Give:
		return "Enter " + advice.Input.Words() + " under " + fieldNames[advice.Input] + "."
	case verify.GiveForHistory:
		return adviseOnHistory(advice)
	case verify.NameColumn:
		return "Name the right column under “Columns”, as " + cmp.Or(advice.About, "FIELD") + "=HEADER."
	case verify.NameCasino:
		return "Choose your casino, or its formula, under " + venueField + "."
	case verify.GiveLaterHash:
		return "Copy the number and the hash of any later game from the casino, and paste both on one line under “Revealed server seeds”."
	case verify.DetectRules:
		return "Check the choice under " + venueField + ", and which column was taken for what."
	case verify.UseTag:
		return "Enter the tag that you play under, or give the casino your own from “Before you play”."
	case verify.PinFirst, verify.PinWithoutLog:
		return "Next time, pin the hash under “Before you play”, and use the client seed that you get there."
	case verify.PinBeforeDraw:
		return "Next time, pin the hash under “Before you play”, 5 seconds or more before its round is due."
	case verify.ReadRules:
		return "To read the rules, search the log's explorer for " + advice.About
	case verify.AcceptRules:
		return "Read the formula in the log's explorer, and if you accept it, enter its id under “Rules”: " + advice.About
	case verify.KeepBundle:
		return "Save the evidence below."
	case verify.TrustSuccessor:
		return fmt.Sprintf("The log is frozen, and names a successor with the key %s. If its owner confirms that, "+
			"take your secret from “Before you play” to a verifier that trusts both logs, such as %s/verify", advice.Successor.Key, advice.Successor.URL)
	case verify.AuditHistory:
		return "Drop a complete export of this seed's bets under “Check files”."
	case verify.AuditWithoutLog:
		return "If the casino is in no log, check without one."
	}
	return ""
}

// adviseOnVenue is advise for a form that takes a casino in place of rules.
func adviseOnVenue(advice verify.Advice) string {
	if advice.Input == verify.InputRules {
		advice.Step = verify.NameCasino
	}
	return advise(advice)
}

func adviseOnHistory(advice verify.Advice) string {
	switch advice.Input {
	case verify.InputServerSeed:
		return "Rotate your seed at the casino, and enter the revealed one under “Revealed server seeds”."
	case verify.InputRules:
		return advise(verify.Advice{Step: verify.NameCasino})
	case verify.InputOperator:
		return "Enter the casino's name under “Name in the log”."
	case verify.InputParam:
		return "If a column holds the parameter, name it under “Columns”, as params=HEADER."
	case verify.InputGame, verify.InputClientSeed:
		return fmt.Sprintf("Enter %s under %s, or name its column under “Columns”, as %s=HEADER.",
			advice.Input.Words(), fieldNames[advice.Input], advice.Input)
	}
	return fmt.Sprintf("If a column holds %s, name it under “Columns”, as %s=HEADER.", advice.Input.Words(), advice.Input)
}
