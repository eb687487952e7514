package audit

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/derive"
	"github.com/seedlog/seedlog/internal/records"
	"github.com/seedlog/seedlog/internal/verify"
)

// MaxSeedsSize bounds a file of seeds.
const MaxSeedsSize = 64 << 20

// maxLater is how many of the hashes that open nothing are tried as later games of a chain.
const maxLater = 64

// AddSeeds takes revealed server seeds from text of any layout. Every line and word of it is tried
// against the hashes, so nothing rests on where in the text a seed stands. A line with one hash and
// one number may be a later game of a chain.
func (a *Audit) AddSeeds(text string) {
	a.seedLists = append(a.seedLists, text)
	for line := range strings.Lines(text) {
		if number, hash, found := records.LinkIn(line); found {
			intake{a}.Link(number, hash)
		}
	}
}

// allRevealed yields whatever may be a seed: those from the records, and each line and word of the lists.
func (a *Audit) allRevealed(yield func(string) bool) {
	for _, text := range a.revealed {
		if !yield(text) {
			return
		}
	}
	for _, list := range a.seedLists {
		for line := range strings.Lines(list) {
			if line = strings.TrimRight(line, "\r\n"); line != "" && !yieldParts(line, yield) {
				return
			}
		}
	}
}

func yieldParts(line string, yield func(string) bool) bool {
	const shortest = 8 // a whole line may be shorter
	for word := range records.Words(line) {
		if len(word) >= shortest && len(word) < len(line) && !yield(word) {
			return false
		}
		for part := range strings.SplitSeq(word, "=") { // a seed in base64 may end in "="
			if len(part) >= shortest && len(part) < len(word) && !yield(part) {
				return false
			}
		}
	}
	return yield(line)
}

// commitmentsTo yields each hash that a text may be the seed of, with the seed.
func commitmentsTo(text string) iter.Seq2[api.Hash, string] {
	return func(yield func(api.Hash, string) bool) {
		for seed := text; ; seed = strings.TrimSpace(seed) {
			for spelling := range verify.Spellings(seed) {
				for _, encoding := range []derive.Encoding{derive.Text, derive.Bytes} {
					if hash, ok := encoding.Hash(spelling); ok && !yield(hash, spelling) {
						return
					}
				}
			}
			if seed == strings.TrimSpace(seed) {
				return
			}
		}
	}
}

// give hands a text to the hash that it opens, and returns that one's seed, or nil.
func (a *Audit) give(text string) *seed {
	for hash, given := range commitmentsTo(text) {
		if s := a.byHash[hash]; s != nil {
			s.given = given
			return s
		}
	}
	return nil
}

// joinSeeds gives each hash the seed that opens it, wherever that stood, and keeps those that open none.
func (a *Audit) joinSeeds() {
	var strays []string
	for text := range a.allRevealed {
		if a.give(text) == nil && records.LooksLikeSeed(text) {
			strays = append(strays, text)
		}
	}
	a.revealed, a.seedLists = nil, nil
	a.strays = a.withoutKnown(append(strays, a.joinShownSeeds()...))
	for _, text := range a.strays {
		if link, err := api.ParseHash(text); err == nil {
			number, hasNumber := a.linkNumbers[link]
			a.later = append(a.later, verify.ShownLink{ChainGame: verify.ChainGame{Number: number, Link: link}, HasNumber: hasNumber})
		}
	}
	slices.SortStableFunc(a.later, func(x, y verify.ShownLink) int { return -cmp.Compare(x.Number, y.Number) })
	a.later = a.later[:min(len(a.later), maxLater)]
}

// joinShownSeeds is for the seeds that stand beside a bet. It returns those that open nothing, and are held against no hash.
func (a *Audit) joinShownSeeds() (strays []string) {
	// Some exports put the previous seed beside a hash. That is no claim that it opens the hash.
	var own, others int
	unopened := map[*seed]bool{}
	for i := range a.plays.values {
		p := &a.plays.values[i]
		if p.isOnChain || p.playKey.shown == "" {
			continue
		}
		s := a.give(p.playKey.shown)
		if p.seed == nil {
			continue
		}
		if rules := p.seed.rules; rules != nil && rules.Envelope().Salted() && rules.Envelope().Opens(p.seed.Hash, p.shown, p.secretSalt) {
			s = p.seed
			s.given, s.secretSalt = p.shown, p.secretSalt
		}
		p.seed.secretSalt = cmp.Or(p.seed.secretSalt, p.secretSalt)
		switch {
		case p.shown == "":
		case s == p.seed:
			p.shown = s.given // in the spelling that opens the hash
			own++
		case s != nil:
			p.shown = ""
			others++
		default:
			unopened[p.seed] = true
		}
	}
	// Nor is a column in which nearly no seed opens its hash, where the rules are a guess too.
	isMisread := a.lookUp == nil && !a.isExcerpt && verify.NearlyAll(len(unopened), len(unopened)+own)
	if others <= own && !isMisread {
		return nil
	}
	for i := range a.plays.values {
		if p := &a.plays.values[i]; !p.isOnChain {
			if unopened[p.seed] && p.shown != "" && p.shown != p.seed.given {
				strays = append(strays, p.shown)
			}
			p.shown = ""
		}
	}
	return strays
}

// withoutKnown drops repeats, and the words of a list of seeds that are something else: hashes, client seeds and salts.
func (a *Audit) withoutKnown(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	isLeft := make(map[string]bool, len(words))
	for _, word := range words {
		isLeft[strings.ToLower(word)] = true
	}
	for _, word := range words {
		for hash := range commitmentsTo(word) {
			delete(isLeft, hash.String())
		}
	}
	for i := range a.plays.values {
		p := &a.plays.values[i]
		for _, known := range []string{p.playKey.hash, p.client, p.salt, p.secretSalt} {
			delete(isLeft, strings.ToLower(known))
		}
		if p.isOnChain {
			delete(isLeft, strings.ToLower(p.shown))
		}
	}
	return slices.DeleteFunc(words, func(word string) bool {
		word = strings.ToLower(word)
		wasLeft := isLeft[word]
		delete(isLeft, word)
		return !wasLeft
	})
}

// straySeeds returns the revealed seeds that open no hash, and are on no chain.
func (a *Audit) straySeeds() []string {
	placed := map[string]bool{}
	for _, s := range a.seeds {
		for _, link := range s.laterLinks {
			placed[link.String()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(a.strays), func(word string) bool { return placed[strings.ToLower(word)] })
}
