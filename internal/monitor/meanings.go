package monitor

import "github.com/seedlog/seedlog/internal/verify/evidence"

var meanings = map[evidence.Kind]string{
	evidence.Mismatch: "The operator signed a seed that is not the one it had committed to. " +
		"Results that were derived from it prove nothing.",
	evidence.Unrevealed: "The seed is no longer in play, or was promised by now, and the log holds no reveal. " +
		"Until one comes, nobody can check its bets.",
	evidence.Withheld: "By the operator's own numbers, this chain has games past its last revealed link, and they are due. " +
		"Until they are revealed, the log does not let anyone check them.",
	evidence.Reused: "The operator committed to a hash that only another could open in time. " +
		"It seems to have copied the hash without knowing the seed.",
	evidence.UnsafeRules: "Under these rules, outcomes can be worked out without the secret seed, so a commitment protects nobody.",
	evidence.NeverSealed: "The hash reached the log together with its seed, " +
		"so the log does not show that the seed was fixed before the bets.",
	evidence.SaltChanged: "The operator logged more than one salt for this seed or chain. " +
		"It knows the seed, so a choice of salt is a choice of results.",
	evidence.SaltLate: "The salt reached the log after the seed was revealed, " +
		"so the log does not show that it was fixed before the game.",
	evidence.RoundLate: "The log does not show a beacon's round for this seed from before that round came out, " +
		"so the operator may have picked one whose result it knew.",
	evidence.RoundChanged: "The operator named more than one round of the beacon for this seed, and so had a choice of results.",
	evidence.RoundOutOfOrder: "An earlier seed of the same table has the same round or a later one, " +
		"so the operator could choose which seed to play.",
	evidence.FalseSignature: "The salt is not what the beacon signed in the round that the operator had named, so the operator chose it.",
	evidence.SignatureMissing: "The beacon's round has come, and the operator has not logged its signature. " +
		"Until it does, the log does not show the salt of these games.",
	evidence.DrawDiscarded: "The operator gave this seed up when it could already know the result.",
	evidence.Unvouched: "The log has a new key under this name that the operator's earlier key has not vouched for. " +
		"It may be someone else's, so bets under its seeds cannot be proven.",
	evidence.ClockAhead:  "By this monitor's clock, the log dates entries in the future. Its times do not show when a hash was logged.",
	evidence.ClockBehind: "By this monitor's clock, the log dates new entries in the past. A hash could seem older than it is.",
	evidence.Fork:        "The log has signed two different histories, so it can show one thing to a player and another to a monitor.",
	evidence.Rollback: "The log shows fewer entries than it has signed for. " +
		"It may have lost data, or a stale copy may be answering.",
	evidence.BadTile: "Part of the log, as it was served, is not what the log signed. " +
		"Damage or a proxy would look the same as a lie.",
	evidence.ForbiddenEntry:  "The log took an entry that its own rules forbid, so it cannot be relied on to refuse others.",
	evidence.UnreadableEntry: "The log holds an entry that this monitor cannot read. The monitor may be out of date.",
	evidence.TimeReversed:    "The log's times must never decrease, and here they do.",
	evidence.BrokenFreeze: "The log says that it is frozen, which stops the clocks of all open seeds, and still takes statements. " +
		"So a seed can be kept back without a finding.",
	evidence.HiddenEntry: "The log's index leaves out something that the log holds, so a look-up can hide it and still pass for complete.",
	evidence.FalseIndex:  "The log's index is not that of its entries, so its proofs that something is not logged cannot be trusted.",
	evidence.Unwitnessed: "Too few witnesses vouch for the log's newer entries, " +
		"so verifiers that demand them cannot check those entries.",
}

// Meaning explains a kind of finding to a player.
func Meaning(kind evidence.Kind) string { return meanings[kind] }
