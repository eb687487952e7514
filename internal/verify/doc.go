// Package verify is the one judge: it holds a player's record against what a log has proven, and
// gives every verdict. Front ends supply facts and print. It has no network or storage of its
// own, and the browser runs the same code as the command line.
//
// A verdict is made in three steps:
//
//  1. [Judge.Open] makes a [Case] of one server seed or hash chain: whose it is, under which rules,
//     and whether it has been opened.
//  2. The bets under it give [Checks]: [Case.Check] for each [Run] of bets that share their inputs,
//     a [Numbering] for their nonces, and [Results] for what a [Replay] makes of their outcomes.
//  3. A [Tally] adds the checks up to a [Ruling]: the worst [Grade] among them, and one line that
//     says why.
//
// [Judge.Verify], [Judge.Unlogged] and [Judge.BeforePlay] take those steps for one [Claim], and an
// audit takes them for each seed of a history. [Judge.CheckFile] grades evidence.
//
// Four rules decide every check:
//
//   - The ruling says the grade, the bets that it covers and the worst reason.
//   - What points to a cheat is at best unproven.
//   - Nothing fails on an absence, on a guess at a file's layout, or on a formula that we chose.
//   - Matching results outrank bookkeeping: no start, late or missing or different, fails a casino.
package verify
