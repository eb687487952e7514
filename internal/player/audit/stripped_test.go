package audit_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/online"
	"github.com/seedlog/seedlog/internal/verify/remote"
)

// hiding reads the casino's log through a proxy with no key. It takes the entries that hold a text out of the
// answers whose request holds another, and with them the proof that nothing is left out.
func (c *casino) hiding(inRequest, inEntry string) *remote.Log {
	direct := online.HTTP(nil)
	transport := func(ctx context.Context, url string, body []byte) (remote.Answer, error) {
		hashes := strings.Fields(string(body))
		if len(hashes) > 1 { // each gets an answer of its own
			body = fmt.Appendln(nil, hashes[0])
		}
		answer, err := direct(ctx, url, body)
		bundle, notBundle := api.ParseBundle(answer.Body)
		if notBundle != nil {
			return answer, err
		}
		if len(hashes) > 1 {
			bundle.More = 1
		}
		if strings.Contains(url+string(body), inRequest) {
			bundle.Index, bundle.Stamp = nil, nil
			bundle.Entries = slices.DeleteFunc(bundle.Entries, func(e api.Inclusion) bool { return strings.Contains(string(e.Entry), inEntry) })
		}
		answer.Body = bundle.Marshal()
		return answer, err
	}
	log, err := remote.New(remote.Config{Policy: c.log.Policy, Transport: transport})
	logtest.Must(c.t, err)
	return log
}

func TestAProxyHidesNoPinnedSeedThatAHistoryOmits(t *testing.T) {
	t.Parallel()
	c := newCareful(t)
	discarded, _ := c.revealed(0)
	last, client := c.revealed(1)
	hash := discarded.hash.String()
	for hidden, want := range map[string]verify.Grade{hash: verify.GradeUnproven, "reveal " + hash: verify.GradeMatches} {
		c.options.Log = c.hiding(hash, hidden)
		c.expectVerdict(header+last.rows(client, 0), want, discarded.hash.Short())
		if verdict := c.verify(last, client, 0); verdict.Grade != want {
			t.Errorf("without %q: %s", hidden, verdict.Line())
		}
	}
}

func TestAProxyHidesNoPlayInAHole(t *testing.T) {
	t.Parallel()
	c := newCareful(t)
	first, firstClient := c.revealed(1)
	skipped := c.commit()
	c.Send(api.Reveal(skipped.hash, skipped.text, 10))
	last, lastClient := c.revealed(1)
	c.options.Log = c.hiding("/channels/", "reveal "+skipped.hash.String())
	c.expectVerdict(header+first.rows(firstClient, 0)+last.rows(lastClient, 0), verify.GradeMatches, skipped.hash.Short())
}

func TestAProxyFailsNoSeedThatIsOlderThanItsTag(t *testing.T) {
	t.Parallel()
	c := newCareful(t)
	c.tag = "old"
	s := c.played("me", 1)
	c.Send(c.Commit(api.Hash{1}, "new", 0, c.Publish("classic")))
	c.options.Tag, c.options.Log = "new", c.hiding("/channels/", "commit ")
	c.expectVerdict(header+s.rows("me", 0), verify.GradeUnproven, "has not proven whether that channel began later")
}
