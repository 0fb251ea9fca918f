// Package sched decides which node runs which task, for all jobs of a process. A job
// is a series of exchanges, each of which runs one task on every shard.
//
// A [Machine] is a pure state machine: [Machine.Step] takes the time and an
// [Event] and returns each [Action] to carry out. It has no goroutine, socket or
// clock and never ranges over a map, so the same events always give the same
// actions. The scenarios under testdata show its behaviour, one to a file.
//
// The caller's side of the contract:
//   - Every Probe, Ask, Train and Verify is answered by exactly one event, also after a
//     Cancel. Until then the call takes up its place on the node.
//   - [Asked] leaves a connection open, and the same step returns a Train or a
//     Drop for it.
//   - [Tick] is sent when the time given by [Machine.Deadline] has come.
//
// The machine's side:
//   - Each shard is reported as [Counted] once in an exchange, which ends in
//     Done or GiveUp unless it is aborted. Only a job with no list of its own waits
//     without bound, and only while no member that could serve it is alive.
//   - Each Train leads to one [Ended], which may wait for a Verify or for other nodes' answers.
//   - A node that is serial, or not yet known, has at most one call at a time.
//   - While nodes are healthy, the work for one event grows with the number of
//     open jobs and of distinct [Abilities], with the logarithm of the number of
//     nodes, and not with the number of shards. Each shard is asked once about
//     each of the abilities that its job meets.
package sched
