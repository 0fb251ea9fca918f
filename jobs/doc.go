// Package jobs is a durable queue of training jobs in front of a coordinator.
//
// A job is on disk before [Queue.Submit] returns, and its model before it is
// finished. A job that the end of the process interrupts goes on from its
// checkpoints when the queue is opened again. Which job starts when is decided in
// internal/cluster/admission, and internal/store keeps the records.
//
// The queue itself knows two kinds of job: those that are submitted, and those of
// a Thrift caller who waits for the answer. A [Runner] adds another kind.
package jobs
