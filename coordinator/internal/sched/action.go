package sched

// Op is the kind of an action. Each names the fields of [Action] that it sets.
type Op int

// The operations.
const (
	// Probe (Call, Node) finds out whether a node answers, and what it is.
	Probe Op = iota
	// Ask (Call, Node) calls receive_task.
	Ask
	// Train (Call, Node, Job, Shard) sends a task of the job's running exchange on
	// the connection of the ask. On Self it has no ask before it.
	Train
	// Verify (Call, Node, Job, Shard) computes a task that has been answered in this
	// process too, and compares the answers.
	Verify
	// Drop (Call, Node) ends an ask without a task.
	Drop
	// Cancel (Call, Node) interrupts a call.
	Cancel
	// HangUp (Node) closes the node's connections that carry no call.
	HangUp
	// Ended (Call, Node, Job, Shard, Outcome) says what became of a task.
	Ended
	// Done (Job) ends an exchange, all of whose shards were counted.
	Done
	// GiveUp (Job, Err) ends an exchange that cannot be completed.
	GiveUp
	// Warn (Job, Text) has something to tell the job's user.
	Warn
	// Lost (Node, Err) reports a node that has gone down. It is not repeated
	// until the node is Back.
	Lost
	// Back (Node) reports that a node which was Lost works again.
	Back
	// Dead (Node) reports a member that stays unreachable.
	Dead
	// Forget (Node) says that the node's id is no longer valid.
	Forget
)

// An Action is something for the caller to do, in the order given.
type Action struct {
	Op      Op
	Call    CallID
	Node    NodeID
	Job     JobID
	Shard   int
	Outcome Outcome
	Text    string
	Err     error
	// With Train, Recompute says that a Verify will most likely follow, whose work may as well
	// begin, and CompareRows that the node is to look under the shard's path for other rows.
	Recompute, CompareRows bool
}

// Outcome is what became of a task.
type Outcome string

// The outcomes. Only the answer of a counted task may be used.
const (
	Counted   Outcome = "done"
	Late      Outcome = "late" // its shard was done, or its exchange over
	Cancelled Outcome = "cancelled"
	Failed    Outcome = "failed"
	Rejected  Outcome = "rejected"
	NotFinite Outcome = "non-finite"
	Wrong     Outcome = "wrong" // this process computes another answer
)
