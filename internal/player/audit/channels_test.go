package audit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
)

const secondName, givenTag = "casino-eu.example", "given-by-the-casino"

// line is one of a careful player's channels.
type line struct {
	*careful
	signer *logtest.Operator
	tag    string
	next   uint64
}

func (c *careful) lineAt(name, tag string) *line {
	signer := c.Operator
	if name != operator {
		signer = c.log.Admit(name)
		signer.Publish("stake")
	}
	return &line{careful: c, signer: signer, tag: tag}
}

// playedSeed was pinned a minute after the player's pin before it.
type playedSeed struct {
	serverSeed
	client string
	pin    *verify.Pin
}

func (l *line) play(bets int64) playedSeed {
	count := len(l.options.Pins)
	s := newSeed(l.t, uint64(count))
	l.signer.Send(l.signer.Commit(s.hash, l.tag, l.next, l.rules))
	l.next++
	_, pin, err := l.judge().BeforePlay(l.t.Context(), verify.Claim{Hash: s.hash, Tag: l.tag})
	logtest.Must(l.t, err)
	pin.SavedAt = time.Now().Add(time.Duration(count-10) * time.Minute)
	l.options.Pins = append(l.options.Pins, pin)
	client := pin.ClientSeed(l.options.Secret)
	l.signer.Send(api.Start(s.hash, 0, l.tag, client))
	l.signer.Send(api.Reveal(s.hash, s.text, bets))
	return playedSeed{s, client, pin}
}

func (s playedSeed) bet(nonce uint64) string { return s.hash.Short() + s.rows(s.client, nonce) }

func TestSeedsOnTwoChannelsAreHeldAgainstEachOther(t *testing.T) {
	t.Parallel()
	own := newCareful(t).options.Secret.Tag
	for name, test := range map[string]struct {
		tag, otherName, otherTag string
		sites                    [2]string
		dated, undated           verify.Grade // of bets that go back
	}{
		"two tags":                {own(operator), operator, givenTag, [2]string{}, unproven, matches},
		"two tags, and two sites": {own(operator), operator, givenTag, [2]string{"a", "b"}, unproven, matches},
		"two names":               {givenTag, secondName, givenTag, [2]string{}, matches, matches},
		"two names and two tags":  {own(operator), secondName, givenTag, [2]string{}, matches, matches},
		"two sites":               {givenTag, secondName, givenTag, [2]string{"a", "b"}, matches, matches},
		"a tag made for each":     {own(operator), secondName, own(secondName), [2]string{}, proven, proven},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCareful(t)
			if test.otherTag == givenTag {
				c.options.Tag = givenTag
			}
			seeds := [2]playedSeed{c.lineAt(test.otherName, test.otherTag).play(2), c.lineAt(operator, test.tag).play(2)}
			file := func(layout string, order ...int) string {
				rows, nonces := "time,site,"+header, [2]uint64{}
				for i, at := range order {
					when := time.Unix(time.Now().Unix()|1, 0).UTC().Add(time.Duration(i) * 10 * time.Second) // never a whole minute
					rows += fmt.Sprintf("%s,%s,%s", when.Format(layout), test.sites[at], seeds[at].bet(nonces[at]))
					nonces[at]++
				}
				return rows
			}
			says := map[bool]string{false: "which bet got which seed"}[test.dated == proven]
			c.expectVerdict(file(time.RFC3339, 0, 0, 1, 1), proven, "")
			c.expectVerdict(file(time.RFC3339, 0, 1, 0, 1), test.dated, says)
			c.expectVerdict(file(time.RFC3339, 1, 1, 0, 0), test.dated, says)
			c.expectVerdict(file("", 0, 1, 0, 1), test.undated, says)
		})
	}
}

func TestPinsOnAnotherChannelCount(t *testing.T) {
	t.Parallel()
	own := newCareful(t).options.Secret.Tag
	for name, test := range map[string]struct {
		otherName, otherTag string
		grade               verify.Grade
	}{
		"another tag":    {operator, givenTag, matches},
		"another name":   {secondName, own(operator), matches},
		"another casino": {secondName, own(secondName), proven},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCareful(t)
			c.options.Operator = operator
			home, other := c.lineAt(operator, c.tag), c.lineAt(test.otherName, test.otherTag)
			says := map[verify.Grade]string{matches: "on another channel"}[test.grade]
			dropped := other.play(0)
			first := home.play(1)
			second := home.play(1)
			other.play(5)
			third := home.play(1)
			other.play(0)

			c.expectVerdict(header+first.bet(0), test.grade, says)
			c.expectVerdict(header+second.bet(0), proven, "")
			c.expectVerdict(header+second.bet(0)+third.bet(0), test.grade, says)
			c.expectVerdict(header+third.bet(0), proven, "")
			dropped.pin.SavedAt = first.pin.SavedAt
			for s, want := range map[playedSeed]verify.Grade{first: test.grade, second: test.grade, third: proven} {
				if verdict := c.verify(s.serverSeed, s.client, 0); verdict.Grade != want {
					t.Errorf("want %s, got %s", want, verdict.Line())
				}
			}
		})
	}
}

func TestAPinSavedLastCountsByItsCommit(t *testing.T) {
	t.Parallel()
	own := newCareful(t).options.Secret.Tag(operator)
	for name, test := range map[string]struct {
		otherName, otherTag string
		commits             string // p is played, d is dropped, and c has bets by the casino's count alone; a capital is pinned last
		grade               verify.Grade
	}{
		"dropped before":             {operator, givenTag, "Dp", matches},
		"dropped under another name": {secondName, own, "Dp", matches},
		"played before":              {operator, givenTag, "Cp", proven},
		"left out between":           {operator, givenTag, "pCp", matches},
		"it hides no other":          {operator, givenTag, "Cdp", matches},
		"a new tag after play":       {operator, givenTag, "pD", proven},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCareful(t)
			home, other := c.lineAt(operator, c.tag), c.lineAt(test.otherName, test.otherTag)
			file := header
			var last playedSeed
			for _, step := range test.commits {
				switch step {
				case 'p':
					last = home.play(1)
					file += last.bet(0)
				case 'd':
					other.play(0)
				case 'D':
					other.play(0).pin.SavedAt = time.Now()
				case 'C':
					other.play(5).pin.SavedAt = time.Now()
				}
			}
			c.expectVerdict(file, test.grade, map[verify.Grade]string{matches: "on another channel"}[test.grade])
			if verdict := c.verify(last.serverSeed, last.client, 0); strings.Count(test.commits, "p") == 1 && verdict.Grade != test.grade {
				t.Errorf("want %s, got %s", test.grade, verdict.Line())
			}
		})
	}
}

func TestATablesPinNeitherCountsNorHidesAnother(t *testing.T) {
	t.Parallel()
	for bets, want := range map[int64]verify.Grade{0: matches, 1: proven} {
		c := newCareful(t)
		c.lineAt(operator, givenTag).play(bets)
		chain := newSeed(t, 99).hash
		c.Send(api.Commit(chain, api.Channel(operator, "crash"), 0, c.Publish("stake-crash"), time.Time{}))
		_, pin, err := c.judge().BeforePlay(t.Context(), verify.Claim{Hash: chain, Tag: "crash"})
		logtest.Must(t, err)
		pin.SavedAt = c.options.Pins[0].SavedAt.Add(time.Second)
		c.options.Pins = append(c.options.Pins, pin)
		c.expectVerdict(header+c.lineAt(operator, c.tag).play(1).bet(0), want, "")
	}
}

func TestATagUnderAnotherNameThanItWasMadeFor(t *testing.T) {
	t.Parallel()
	c := newCareful(t)
	c.lineAt(operator, c.tag).play(1)
	file := header + c.lineAt(secondName, c.tag).play(1).bet(0)
	c.options.Tag = c.tag
	c.expectVerdict(file, matches, "You made this tag for "+operator)
	row := strings.TrimPrefix(file, header)
	c.expectVerdict("site,"+header+"a,"+row+"b,"+row, matches, "You made this tag for "+operator)
	c.options.Operator = secondName
	c.expectVerdict(file, proven, "")
	c.options.Operator = operator
	if report := c.expectVerdict(file, unproven, "as a seed of "+secondName); strings.Contains(fmt.Sprint(report.Concerns), "hiding") {
		t.Error(report.Concerns)
	}
}
