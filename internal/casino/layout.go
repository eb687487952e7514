package casino

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Layout says how one of a casino's exports differs from the usual names of columns and keys.
// Package records reads by it, and checks its fields and paths.
type Layout struct {
	Name string `json:"name"`
	// Keys are sets of columns or keys. A record that has all of one set has this layout.
	Keys [][]string `json:"keys"`
	// OwnKeys are those that no other casino's records have. If there are some, a record that has none is only presumed to be its.
	OwnKeys []string `json:"own_keys,omitempty"`
	Reading
	Games  map[string]*GameLayout `json:"games,omitempty"` // by the name that the records use
	Source string                 `json:"source,omitempty"`
}

// Reading says where a record holds what.
type Reading struct {
	Fields     map[string]Paths             `json:"fields,omitempty"`
	Params     map[string]Paths             `json:"params,omitempty"`
	Values     map[string]map[string]string `json:"values,omitempty"`     // for a field, what each code means
	Hundredths []string                     `json:"hundredths,omitempty"` // fields that are written without their point
}

// GameLayout is what a layout adds for one game.
type GameLayout struct {
	Reading
	Game string   `json:"game,omitempty"` // in the rules, if it has another name there
	Keys []string `json:"keys,omitempty"` // one of them tells the game, where a record does not name it
	// Counted means that the parameter count is the number of values in the result.
	Counted bool `json:"counted,omitempty"`
	// Distinct means that a value which the result's paths give twice counts once, as a card that was held does.
	Distinct bool `json:"distinct,omitempty"`
	// Presumed means that no source confirms the order of the result's values, and AnyBase that tiles may count from 0 or 1.
	Presumed bool `json:"presumed,omitempty"`
	AnyBase  bool `json:"any_base,omitempty"`
	// The result cannot be read if the record has Unless, or if Within has a value that the result lacks.
	Unless Paths `json:"unless,omitempty"`
	Within Paths `json:"within,omitempty"`
}

// Paths are places in a record, whose values are joined. In JSON, one may stand without its list.
type Paths []string

// UnmarshalJSON implements json.Unmarshaler.
func (p *Paths) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*p = Paths{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(p))
}

func (l *Layout) check() error {
	if len(l.Keys) == 0 || slices.ContainsFunc(l.Keys, func(set []string) bool { return len(set) == 0 }) {
		return errors.New(`keys must say by which columns it is known, as in [["bet_no", "lucky"]]`)
	}
	for name, game := range l.Games {
		if game == nil {
			return fmt.Errorf("the game %.64q must be an object", name)
		}
	}
	return nil
}
