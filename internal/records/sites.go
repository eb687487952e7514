package records

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// isDetail reports whether a key holds a game's state in some site's own form.
func isDetail(name string) bool {
	return strings.HasPrefix(name, "state") && !strings.HasPrefix(name, "statement") || name == "gv" || name == "shuffleoriginalactions"
}

// readSite fills in what the common names do not cover.
func (b *object) readSite() {
	for _, detail := range b.details {
		switch detail.name {
		case "gv":
			b.readBCGame(detail.value)
		case "shuffleoriginalactions":
			b.readShuffle(detail.value.Get("0.action.dice"))
		default:
			b.readStake(strings.TrimPrefix(detail.name, "state"), state(detail.value))
		}
	}
	switch {
	case b.site == "drandround" && b.cells[Side] != "":
		b.readDuelDice()
	case b.site == "active": // the round is still open
		b.cells[Payout] = ""
	}
	if b.cells[Nonce] != "" && b.cells[Hash] == "" && IsChainGame(b.cells[Game]) {
		b.readStakeCrash()
	}
}

// IsChainGame reports whether a game of that name is played on a public hash chain.
func IsChainGame(name string) bool {
	return strings.EqualFold(name, "crash") || strings.EqualFold(name, "slide")
}

// state is a game's own part of a record.
type state gjson.Result

// get finds a member by its folded name.
func (s state) get(folded string) gjson.Result {
	for name, member := range gjson.Result(s).ForEach {
		hasGaps := len(name.Str) > len(folded) && strings.ContainsAny(name.Str, "_- ")
		if strings.EqualFold(name.Str, folded) || (hasGaps && Fold(name.Str) == folded) {
			return member
		}
	}
	return gjson.Result{}
}

func (b *object) readBCGame(value gjson.Result) {
	b.cells[Result] = state(value).get("initialhard").Raw
	if b.cells[Result] == "" {
		b.layout = Opaque
	}
}

func (b *object) readShuffle(dice gjson.Result) {
	s := state(dice)
	b.cells[Result] = textOf(s.get("resultvalue"))
	b.cells[Target], b.cells[Side] = textOf(s.get("uservalue")), s.get("userdicedirection").Str
	if b.cells[Result] == "" {
		b.layout = Opaque
	}
}

// readCurrency drops the tier that a bet on Duel's roulette is placed on, which that site calls its coin.
func readCurrency(text string) string {
	switch text {
	case "two", "four", "eight", "sixteen", "twenty_four", "forty_eight":
		return ""
	}
	return text
}

// readDuelDice converts from hundredths.
func (b *object) readDuelDice() {
	b.cells[Game] = "dice"
	for _, field := range []Field{Result, Target} {
		if hundredths, err := strconv.ParseFloat(b.cells[field], 64); err == nil {
			b.cells[field] = strconv.FormatFloat(hundredths/100, 'f', -1, 64)
		}
	}
}

// towerLevels gives the eggs and the tiles on a level.
var towerLevels = map[string]string{
	"easy": "count=3 size=4", "medium": "count=2 size=3", "hard": "count=1 size=2", "expert": "count=1 size=3", "master": "count=1 size=4",
}

func (b *object) readStake(game string, s state) {
	if game == "" {
		game = Fold(b.cells[Game])
	}
	result := ""
	switch game {
	case "dice", "primedice":
		game, result, b.cells[Target], b.cells[Side] = "dice", textOf(s.get("result")), textOf(s.get("target")), s.get("condition").Str
	case "limbo":
		result, b.cells[Target] = textOf(s.get("result")), textOf(s.get("multipliertarget"))
	case "roulette":
		result = textOf(s.get("result"))
	case "wheel":
		result, b.cells[Segments] = textOf(s.get("result")), textOf(s.get("segments"))
	case "plinko":
		game, result, b.cells[Rows] = "plinko-path", textOf(s.get("path")), textOf(s.get("rows"))
	case "mines":
		result, b.cells[Mines] = textOf(s.get("mines")), textOf(s.get("minescount"))
	case "diamonds":
		result = b.counted(s.get("hand").Array())
	case "keno":
		result, b.layout = textOf(s.get("drawnnumbers")), AnyBase
	case "hilo":
		result, b.layout = b.counted(s.get("rounds").Get("#.card").Array()), Presumed
	case "blackjack":
		result, b.layout = b.counted(blackjackCards(s)), Presumed
	case "videopoker":
		game, result, b.layout = "video-poker", joined(pokerCards(s)), Presumed
	case "dragontower":
		game, result, b.cells[Params], b.layout = "dragon-tower", textOf(s.get("rounds")), towerLevels[s.get("difficulty").Str], Presumed
	default:
		if b.cells[Result] == "" {
			b.layout = Opaque
		}
		return
	}
	if result == "" && game != "dice" && game != "limbo" {
		b.layout = Opaque
	}
	b.cells[Game], b.cells[Result] = game, result
}

func joined(values []gjson.Result) string {
	words := make([]string, len(values))
	for i, value := range values {
		if value.IsObject() {
			value.Type, value.Str = gjson.String, value.Get("rank").String()+value.Get("suit").String()
		}
		words[i] = textOf(value)
	}
	return strings.Join(words, " ")
}

// counted is joined for a game that deals as many values as the round needs.
func (b *object) counted(values []gjson.Result) string {
	b.cells[Params] = fmt.Sprintf("count=%d", len(values))
	return joined(values)
}

// blackjackCards returns the cards in the order of the deal. A split hides that order.
func blackjackCards(s state) []gjson.Result {
	player, dealer := s.get("player").Get("0.cards").Array(), s.get("dealer").Get("0.cards").Array()
	if len(dealer) == 1 && s.get("hole").Exists() {
		dealer = append(dealer, s.get("hole"))
	}
	if len(s.get("player").Array()) != 1 || len(player) < 2 || len(dealer) < 2 {
		return nil
	}
	return slices.Concat(player[:2], dealer[:2], player[2:], dealer[2:])
}

// pokerCards returns the hand and its replacements, if the final hand is made of those.
func pokerCards(s state) []gjson.Result {
	cards := slices.Concat(s.get("initialhand").Array(), s.get("remaining").Array())
	cards = cards[:min(len(cards), 10)]
	for _, held := range s.get("playerhand").Array() {
		if !slices.ContainsFunc(cards, func(card gjson.Result) bool { return card.Raw == held.Raw }) {
			return nil
		}
	}
	return cards
}

// readStakeCrash reads a record that says only whether the round reached the player's mark.
func (b *object) readStakeCrash() {
	result := Fold(b.cells[Result])
	stake, _ := strconv.ParseFloat(b.cells[Stake], 64) // 0 gives no bound below
	payout, _ := strconv.ParseFloat(b.cells[Payout], 64)
	switch {
	case result == "" || result[0] <= '9': // it is the multiplier itself
	case result == "busted" && b.cells[Target] != "":
		b.cells[Result] = "<" + b.cells[Target]
	case strings.HasSuffix(result, "cashout") && stake > 0 && payout > 0:
		b.cells[Result] = ">=" + strconv.FormatFloat(payout/stake, 'f', 2, 64)
	default:
		b.layout = Opaque
	}
}
