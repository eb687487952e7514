package web_test

import (
	"fmt"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/logtest/testenv"
	"github.com/seedlog/seedlog/internal/server"
)

func TestPagesSayWhoSpeaksForAName(t *testing.T) {
	l := logtest.Start(t)
	casino, stranger, heir := l.Admit("casino"), l.Admit("casino"), l.Admit("casino")
	_, hash := logtest.NewSeed()
	wrong, _ := logtest.NewSeed()
	seedPage, namePage := l.URL+"/seed/"+hash.String(), l.URL+"/operator/casino"
	entry := func(index uint64) answer { return get(t, fmt.Sprint(l.URL, "/entry/", index), nil) }

	entry(casino.Send(api.Vouch(heir.Key)).Index).has(200, "1 vouched key")
	committed := casino.Send(casino.Commit(hash, "tag", 0, casino.Publish("classic")))
	bad := stranger.Send(api.Reveal(hash, wrong, 1))
	get(t, seedPage, nil).has(200, "key not vouched for").lacks(alarm)
	entry(bad.Index).has(200, "Not vouched for")
	get(t, namePage, nil).has(200, "do not vouch for it")
	entry(casino.Send(api.Disown(stranger.Key)).Index).has(200, "1 disowned key")
	get(t, namePage, nil).has(200, ">disowned<").lacks("do not vouch for it")

	l.Register(api.Revoke(casino.Key, committed.Index))
	affirmed := heir.Send(api.Affirm(hash, committed.Index, 0))
	entry(affirmed.Index).has(200, "1 affirmed statement", fmt.Sprint("entry ", committed.Index))
	get(t, seedPage, nil).has(200, "disputed, and affirmed in")

	successor := &api.Successor{Key: testenv.Signer(t, "<i>next").Key, URL: `https://next.example/"><i>`}
	logtest.Must(t, server.WithAdmin(t.Context(), l.Folder, l.URL, func(admin *server.Admin) error {
		logtest.Must(t, admin.Freeze(t.Context(), successor))
		get(t, l.URL, nil).has(200, "read-only", "&lt;i&gt;next", "1 freeze").lacks("<i>", "operator/@log")
		return admin.Thaw(t.Context())
	}))
	get(t, l.URL, nil).has(200, "1 thaw").lacks("read-only")
	entry(affirmed.Index+1).has(200, "the log's own key", "as its successor").lacks("<i>")
	entry(affirmed.Index+2).has(200, "1 thaw")
}
