package monitor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/api"
)

func TestAddedGamesAreANoticeThatTellsOfFlaws(t *testing.T) {
	log := newFakeLog(t)
	casino, w := log.admit("casino"), log.watch()
	w.expect()
	classic := builtin("classic")
	namesake := api.Rules([]byte(strings.Replace(classic.Document, `"games":{`, `"games":{"coin":{"result":{"block":"draw","of":2}},`, 1)))
	casino.send(classic, namesake)
	casino.send(api.Extend(classic.Rules, namesake.Rules))
	w.expect()
	if len(w.notices) != 1 || !strings.Contains(w.notices[0].Summary, "games are: coin. The rules are suspect") {
		t.Errorf("the notices are %+v", w.notices)
	}
	equal(t, "the notices", fmt.Sprint(w.noticeKinds()), "[games-added]")
}
