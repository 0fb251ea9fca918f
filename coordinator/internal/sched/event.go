package sched

// The caller numbers nodes and jobs, and the machine numbers calls.
type (
	// NodeID names a node.
	NodeID int
	// JobID names a job.
	JobID int
	// CallID names a probe, or an ask and the task that follows it.
	CallID int
)

// Self is the coordinator's own process, which every machine has as a node.
const Self NodeID = 0

// Abilities stand for what a node can run. The machine only compares them: nodes
// with equal abilities fit the same shards.
type Abilities string

// Info is what a probe tells of a node.
type Info struct {
	Abilities Abilities
	// Label is what a warning calls all nodes with these abilities, such as
	// "Python nodes". Without it they are named one by one.
	Label string
	// A Serial node serves one call at a time. It cannot be probed while it works,
	// goes on with a cancelled task, and serves nobody else while it is connected.
	Serial bool
	// ReadsFiles is set for a node that opens each shard's path, and so may have other rows.
	ReadsFiles      bool
	Slots           int // how many tasks it runs at once
	Version, Kernel string
}

// A ShardSpec describes a part of a job's rows.
type ShardSpec struct {
	Name string
	Rows int // 0 if unknown
	// Unfit says why a node with these abilities cannot run the shard, or "" if it
	// can; nil fits every node. It is called within a step, so it must not block.
	// What it says is kept for as long as the same slice of shards is submitted.
	Unfit func(Abilities) string
}

// Result is how a task came back.
type Result int

// The results of a task.
const (
	Finite     Result = iota // a usable answer
	NonFinite                // an answer with a NaN or an infinity
	ShardError               // the node is healthy but cannot train this shard
	Changed                  // a node with other abilities is behind the port now
	NodeError                // anything else
)

// An Event is something that happened outside the machine.
type Event interface{ apply(*Machine) }

// Tick says only that time has passed.
type Tick struct{}

// A NodeRef refers to a node, and introduces it if its id is new.
type NodeRef struct {
	ID   NodeID
	Name string // for messages
}

// SetMember adds a node to the members, which serve every job that asks for
// them, or removes it. A task that is running there still counts.
type SetMember struct {
	Node   NodeRef
	Member bool
}

// Open begins a job.
type Open struct {
	Job     JobID
	Nodes   []NodeRef // may include Self
	Members bool
}

// Submit begins an exchange of a job that has none running.
type Submit struct {
	Job JobID
	// Shards must not change while the job is open, but may be another slice next exchange.
	Shards []ShardSpec
	// Window bounds the answers that wait for an earlier shard; 0 is no bound.
	Window int
	// Form names the task's arithmetic, which is all that a verified answer or a timing vouches for.
	// Without it none is verified.
	Form string
	// Sticky leaves each shard with the node that had it last, while the work is fairly shared.
	Sticky bool
}

// Abort ends a job's exchange, if one is running, and stops its work.
type Abort struct{ Job JobID }

// Close aborts a job and forgets it.
type Close struct{ Job JobID }

// Probed answers a Probe.
type Probed struct {
	Call CallID
	Info Info
	Err  error
}

// Asked answers an Ask.
type Asked struct {
	Call     CallID
	Accepted bool
	Err      error
	Changed  bool // Err says that a node with other abilities is behind the port now
}

// Trained answers a Train.
type Trained struct {
	Call   CallID
	Result Result
	Err    error // with ShardError, Changed and NodeError
	// Size is the magnitude of a Finite answer, or always 0 in a family whose answers have none.
	Size float64
	Rows Rows
}

// Rows is what came of a Train's CompareRows.
type Rows int

// The findings.
const (
	NotCompared Rows = iota
	NoOtherRows      // it has the same rows, or none, or cannot tell
	OtherRows
)

// A Verdict is how an answer compares with this process's.
type Verdict int

// The verdicts.
const (
	Confirmed Verdict = iota // it differs by no more than rounding can explain
	Refuted
	Undecided // this process has no finite answer
)

// Verified answers a Verify.
type Verified struct {
	Call    CallID
	Verdict Verdict
	// With Refuted, Size is that of this process's answer, and Twin is 0 or an earlier
	// refuted call, of the same exchange and shard, whose answer agrees with this one.
	Size float64
	Twin CallID
}
