package server

import (
	"errors"

	"github.com/seedlog/seedlog/internal/log"
)

const mendStale = "put the current database back, or run logd restore with a mirror and the operators' receipts"

var (
	stepForHold = map[log.Cause]string{
		log.ByWitnesses: "it goes on once they cosign; only if you know the database to be current, run logd overrule witnesses",
		log.ByClock:     "set the clock right, and it goes on; if the clock is right, run logd overrule clock",
		log.ByIndex:     "it goes on once the index has caught up: see that the disk of the data folder has room",
		log.BySigner:    "it goes on once its key signs again",
	}
	stepForRole = map[log.Role]string{
		log.Backup:     "run logd restore --backup, which checks that",
		log.Incomplete: "run the logd migrate or logd restore that began it again",
		log.Moved:      "change --database to where it has moved",
	}
)

// NextStep tells a log's owner what to do about an error of package log. For any other it is empty.
func NextStep(err error) string {
	if _, refused := errors.AsType[log.Refusal](err); refused {
		return mendStale + "\nonly if you know that the witness is wrong, run logd overrule witnesses"
	}
	if _, behind := errors.AsType[*log.BehindError](err); behind {
		return mendStale + "; failing both, start a successor log"
	}
	if hold, held := errors.AsType[*log.Hold](err); held {
		return stepForHold[hold.Cause]
	}
	if notLive, ok := errors.AsType[log.RoleError](err); ok {
		return stepForRole[notLive.Role]
	}
	damage, damaged := errors.AsType[*log.DamageError](err)
	switch {
	case damaged && damage.Derived:
		return "run logd reindex, which rebuilds this from the entries, and then start logd again"
	case damaged:
		return "stop logd, run logd fsck, then logd restore with a backup or a mirror"
	case errors.Is(err, log.ErrReplaced):
		return "start logd again, which checks that the database is current"
	}
	return ""
}
