// Package monitor replays a log that it does not trust, and reports what operators and the log must
// answer for.
//
// A Monitor works in rounds. Each one:
//
//  1. asks the source for its newest checkpoint (view.go), and demands that it extends all that the
//     monitor has seen before (consistency.go);
//  2. fetches the new entries, proves them under that checkpoint (pipeline.go), and runs them through
//     the ledger (replay.go), which notes suspects and accuses nobody. It rebuilds every manifest, and
//     screens beacons' rounds and signatures (screen.go);
//  3. once it has caught up, holds the new entries against the open findings (review.go), notes the
//     seeds that a dispute makes due (dispute.go), proves false manifests (manifest.go), and judges the
//     suspects that are due (judge.go). It gathers the evidence for each (gather.go) with the proof that
//     nothing is left out (complete.go), and opens a finding only if package evidence, which anyone can
//     run offline, accepts that (report.go), and no other log answers it (elsewhere.go);
//  4. checks the log's clock (clock.go) and its witnesses, and brings the mirror up to date (mirror.go,
//     mend.go). If evidence needs a fresh manifest, it asks the log for one and starts over, once;
//  5. commits its cursor, findings and events in one transaction (state.go), and publishes a Status.
//
// The terms:
//
//   - The source is the URL that is read: the log, or a copy of its static files. A view is what it
//     says in one round.
//   - A suspect is something that may become a finding, such as a wrong reveal or a retired seed. It
//     waits, since a later entry may reveal the seed or dispute the key: in memory if it is of an unrevealed
//     seed, and else on the docket (docket.go).
//   - A suspect is due once its grace period is over; only a missing reveal or signature has one, and a
//     freeze or an outage stops it (grace.go, outage.go). It is moot once later entries have answered it, and
//     held back while its operator has Config.MaxOpen such findings, or their evidence fills its folder (locker.go).
//   - A seed is excused if an entry that the ledger could not take names it, as that may hold what it lacks.
//   - A suspect is shelved if its claim is unfounded, as when a stranger's key signed it. It is judged
//     again when there is news on its seed or its operator's keys.
//   - A finding is a claim with its evidence. It is open until it is answered or withdrawn, and disputed
//     while someone else may have signed what it rests on. Whoever runs the monitor may acknowledge it (ack.go).
//     A notice accuses nobody (notices.go).
//     Each opening, change, closing and notice is an event, which package alert delivers.
//   - The census is the operators' figures (census.go), which package dashboard shows.
//
// Logs is a Monitor for each log of a policy (logs.go, layout.go).
package monitor
