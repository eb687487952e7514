package audit

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/seedlog/seedlog/internal/casino"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// convention is one way to take what a game's records leave unsaid.
type convention struct {
	game         *derive.Game
	shift        int  // what turns the record's tiles into the rules', where one counts from 0 and the other from 1
	asMultiplier bool // the result is what the outcome pays
	isPresumed   bool // it counts only if most results bear it out
	isUnsure     bool // no result can accuse under it
	isGuess      bool // neither the record nor the user names this game and no other
}

// reading is a kind of bet under a convention. All examiners share it.
type reading struct {
	convention
	cause       error // why there is no game
	params      map[string]string
	isDefaulted bool // a parameter is only assumed, so what was due is not known
	prices
}

type readingKey struct {
	house *house
	kind  uint32
	convention
}

// readings remembers what many seeds have in common.
type readings struct {
	conventions  sync.Map // by conventionsKey
	read         sync.Map // by readingKey
	tables       sync.Map // the usual ones, by game
	tellers      sync.Map // by table and settings
	paramColumns sync.Map // the names of the parameters that a column of their own gave
}

type conventionsKey struct {
	house *house
	rules *derive.Rules
	kind  uint32
	eras  uint64 // a bit for each of the house's eras that the seed's time rules out
}

// gamesNamed returns the games of some rules that a name may mean in a kind of bet.
func (k *kind) gamesNamed(name string, rules *derive.Rules, profile *casino.Profile) []*derive.Game {
	if name == "" {
		return nil
	}
	named, settings := profile.GamesNamed(name, rules), k.settings()
	if level := cmp.Or(settings["difficulty"], settings["risk"]); len(named) == 0 && level != "" {
		return profile.GamesNamed(name+"-"+level, rules)
	}
	return named
}

// gamesOf returns the games of some rules that a kind of bet may be on, the likeliest first.
func (a *Audit) gamesOf(k *kind, rules *derive.Rules, profile *casino.Profile) (games []*derive.Game) {
	settings := k.settings()
	for _, name := range []string{a.options.Reading.Defaults[records.Game], k.game} {
		if name == "" {
			continue
		}
		named := k.gamesNamed(name, rules, profile)
		if len(named) == 0 && name == a.gameName(k) { // the user's game is not passed over in silence
			return nil
		}
		games = append(games, slices.DeleteFunc(named, func(game *derive.Game) bool { return slices.Contains(games, game) })...)
	}
	if k.game != "" {
		return games
	}
	// Of several games, only those are guessed whose results are too many to match by chance, or whose settings the record has.
	for _, name := range rules.Games() {
		game, _ := rules.Game(name) // the rules have named it
		needed := slices.DeleteFunc(game.Params(), func(param derive.Param) bool { return param.Default != "" })
		hasSettings := len(needed) > 0 && !slices.ContainsFunc(needed, func(param derive.Param) bool { return settings[param.Name] == "" })
		isFine := len(needed) == 0 && game.Display().Places > 0 && game.Display().Depth == 0 && game.Confirmed()
		if len(rules.Games()) == 1 || hasSettings || name == "dice" || (isFine && (name == "limbo" || game.Display().Kind == derive.ShowNumber)) {
			games = append(games, game)
		}
	}
	return games
}

// conventionsOf returns the ways to take a kind of bet under a seed, the likeliest first.
func (a *Audit) conventionsOf(s *seed, kindIndex uint32) []convention {
	key := conventionsKey{s.house, s.opened.Rules, kindIndex, s.ruledOut}
	if known, found := a.readings.conventions.Load(key); found {
		return known.([]convention)
	}
	k := a.kindAt(kindIndex)
	var all []convention
	for _, c := range a.gameConventions(s, k) {
		table, standing := a.tableOf(s.house, c.game)
		asMultiplier := convention{game: c.game, asMultiplier: true, isPresumed: !a.isExcerpt, isUnsure: c.isUnsure || standing == guessed, isGuess: c.isGuess}
		c.isPresumed = c.isPresumed || k.certainty != records.Certain
		switch board := c.game.Display(); {
		case board.Kind == derive.ShowTiles && board.Depth == 1 && (board.First == 0 || board.First == 1) && !a.isExcerpt:
			all = append(all, c)
			c.shift, c.isPresumed = int(2*board.First-1), true
			all = append(all, c)
		case table == nil || !table.ShowsMultiplier(), a.isExcerpt && k.certainty != records.Paid:
			all = append(all, c)
		case k.certainty == records.Paid:
			all = append(all, asMultiplier)
		default:
			all = append(all, c, asMultiplier)
		}
	}
	a.readings.conventions.Store(key, all)
	return all
}

// gameConventions lists the games: those of the seed's own rules, and without a log those of the casino's other eras.
func (a *Audit) gameConventions(s *seed, k *kind) (all []convention) {
	h := s.house
	add := func(rules *derive.Rules, isPresumed bool) {
		named := k.gamesNamed(a.gameName(k), rules, h.profile)
		for _, game := range a.gamesOf(k, rules, h.profile) {
			isGuess := !slices.Equal(named, []*derive.Game{game})
			if a.lookUp == nil { // the casino's eras say how sure a named game is
				isGuess = a.gameName(k) == "" && len(rules.Games()) > 1
			}
			isDisplaced := k.game != "" && !slices.Contains(h.profile.GamesNamed(k.game, rules), game) && a.gameName(k) != k.game
			all = append(all, convention{game: game, isPresumed: isPresumed || isDisplaced, isGuess: isGuess})
		}
	}
	if a.lookUp != nil || s.isChain {
		mayNameAdded := a.gameName(k) != "" && s.opened.HasAdditions()
		if only, err := s.opened.Game(""); k.game == "" && err == nil && !mayNameAdded {
			return []convention{{game: only, isPresumed: a.lookUp == nil && h.isPresumed}}
		}
		add(s.opened.Rules, a.lookUp == nil && h.isPresumed)
		return all
	}
	isUnsure := false
	for i, era := range h.eras() {
		rules, had := era.Rules(), len(all)
		if s.ruledOut&(1<<i) != 0 || era.IsChain() || takesClientSeed(rules) != takesClientSeed(s.opened.Rules) {
			continue
		}
		isOwn := h.rules != nil && rules.ID() == h.rules.ID() && !h.isPresumed
		add(rules, !isOwn && (h.isPresumed || era.Presumed))
		if isOwn && len(all) > had {
			break // the user has said which
		}
		isUnsure = isUnsure || (era.Unsure && len(all) > had)
	}
	for i := range all {
		all[i].isUnsure = isUnsure
	}
	return all
}

// ruleOutEras notes the eras that a seed's first bet is not of.
func (a *Audit) ruleOutEras(s *seed) {
	if a.lookUp != nil || s.house.profile == nil {
		return
	}
	for i, era := range s.house.eras() {
		if !era.Covers(int64(a.bets.at(s.bets[0]).time)) {
			s.ruledOut |= 1 << i
		}
	}
}

// topic is what the bets that must share a convention have in common.
func (k *kind) topic() string {
	if k.game == "" {
		return "?" + k.params
	}
	return k.game
}

var noGame = &reading{cause: &verify.MissingError{Input: verify.InputGame, Why: "the records do not name their game"}}

// readingOf returns how a kind of bet is read under a seed.
func (a *Audit) readingOf(s *seed, kindIndex uint32) *reading {
	k, conventions := a.kindAt(kindIndex), a.conventionsOf(s, kindIndex)
	key := readingKey{house: s.house, kind: kindIndex}
	if len(conventions) > 0 {
		key.convention = conventions[0]
	}
	if at := slices.IndexFunc(s.learnt, func(l learnt) bool { return l.topic == k.topic() }); at >= 0 {
		chosen := s.learnt[at].convention
		if same := slices.IndexFunc(conventions, chosen.isLike); same >= 0 {
			key.convention = conventions[same]
			key.isUnsure = key.isUnsure || s.learnt[at].filesDiffer
		} else if chosen.game == nil {
			key.convention = chosen
		}
	}
	if key.game == nil && k.game == "" {
		return noGame
	}
	if key.game == nil {
		return &reading{cause: fmt.Errorf("the rules %s have no game %.40q", s.Rules, a.gameName(k))}
	}
	known, found := a.readings.read.Load(key)
	if !found {
		table, _ := a.tableOf(s.house, key.game)
		r := &reading{convention: key.convention, params: paramsOf(key.game, table, k)}
		r.prices = a.pricesOf(s.house, key.game, k.withParams(r.params))
		_, r.isDefaulted = key.game.Defaulted(r.params)
		for name, value := range r.params {
			if value != "" && value == k.others.Get(name) {
				a.readings.paramColumns.Store(name, true)
			}
		}
		known, _ = a.readings.read.LoadOrStore(key, r)
	}
	return known.(*reading)
}

func (c convention) isLike(other convention) bool {
	return c.game == other.game && c.shift == other.shift && c.asMultiplier == other.asMultiplier
}

// paramsOf returns the game's parameters as a kind of bet gives them, as its choices in the pay table imply,
// or as the columns of their names hold them.
func paramsOf(game *derive.Game, table *derive.PayTable, k *kind) map[string]string {
	params := game.Params()
	if len(params) == 0 {
		return nil
	}
	given, values := k.settings(), map[string]string{}
	var implied map[string]string
	if table != nil {
		implied = table.Implied(given)
	}
	for _, param := range params {
		values[param.Name] = cmp.Or(given[param.Name], implied[param.Name], k.others.Get(param.Name))
	}
	return values
}
