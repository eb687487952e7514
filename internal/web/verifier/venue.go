package verifier

import (
	"errors"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
)

// The field "rules" holds the name of built-in rules, a built-in casino's behind this prefix, or the choice of a file.
const (
	casinoPrefix = "casino:"
	ownProfile   = "profile"
)

var errNoVenue = errors.New("choose your casino, or its formula, under " + venueField)

// venue is where a player without a log says that they play: at a casino, or under some rules. Both are nil if they have not said.
type venue struct {
	profile *casino.Profile
	rules   *derive.Rules
}

// parsedProfile is the player's last profile. Checking its links may take seconds.
type parsedProfile struct {
	text    string
	profile *casino.Profile
}

func (v *Verifier) venueOf(fields Fields) (at venue, err error) {
	choice := strings.ToLower(fields.word("rules"))
	switch name, isCasino := strings.CutPrefix(choice, casinoPrefix); {
	case choice == "":
		return at, nil
	case choice == ownProfile:
		at.profile, err = v.parseProfile(fields["profile"])
		return at, err
	case isCasino:
		at.profile = casino.Named(name)
	default:
		at.rules, _ = derive.Builtin(choice)
	}
	if at == (venue{}) {
		return at, errNoVenue
	}
	return at, nil
}

func (v *Verifier) parseProfile(text string) (*casino.Profile, error) {
	if text == "" {
		return nil, errors.New("choose the file under “The casino's profile”")
	}
	if text != v.parsed.text {
		profile, err := casino.Parse([]byte(text))
		if err != nil {
			return nil, err
		}
		v.parsed = parsedProfile{text, profile}
	}
	return v.parsed.profile, nil
}

// games lists each name once, as the first era that has it plays it.
func (at venue) games() (games []*derive.Game) {
	var eras []*casino.Era
	if at.profile != nil {
		eras = at.profile.Eras
	} else if at.rules != nil {
		eras = append(eras, casino.EraOf(at.rules))
	}
	for _, era := range eras {
		for _, name := range era.Rules().Games() {
			if !slices.ContainsFunc(games, func(game *derive.Game) bool { return game.Name() == name }) {
				game, _ := era.Rules().Game(name) // the rules have named it
				games = append(games, game)
			}
		}
	}
	return games
}

// game returns the game that a name stands for, or the only one for "". It is nil if there is none.
func (at venue) game(name string) *derive.Game {
	games := at.games()
	if name == "" && len(games) > 1 {
		return nil
	}
	for _, game := range games {
		if named, _ := game.Rules().Game(name); named == game {
			return game
		}
	}
	return nil
}

func (at venue) payTable(game *derive.Game) *derive.PayTable {
	if at.profile != nil {
		return at.profile.PayTable(game)
	}
	return casino.PayTable(game)
}
