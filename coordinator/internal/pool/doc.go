// Package pool runs the exchanges of all jobs of a process on its compute nodes.
//
// Every decision is made by the state machine in package sched. A [Pool] only
// feeds it events, under one lock, and turns its actions into calls. It has no
// loop of its own: the goroutine that brings an answer also makes the next call,
// so a node goes from one task to the next without a hand-over.
package pool
