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

// Kind says what a node is.
type Kind int

// The kinds of node.
const (
	Python Kind = iota
	Go
	Local
	kinds = 3
)

func (k Kind) String() string { return [kinds]string{"python", "go", "local"}[k] }

// Info is what a probe tells of a node.
type Info struct {
	Kind            Kind
	Slots           int // how many tasks it runs at once
	Version, Kernel string
}

// A Shard describes a part of a job's data.
type Shard struct {
	Name string
	Rows int // 0 if unknown
	// Unfit says, for each kind of node that cannot have the shard, why not.
	Unfit [kinds]string
}

// Result is how a task came back.
type Result int

// The results of a task.
const (
	Finite     Result = iota // a usable delta
	NonFinite                // a delta with a NaN or an infinity
	ShardError               // the node is healthy but cannot train this shard
	Changed                  // another kind of node is behind the port now
	NodeError                // anything else
)

// An Event is something that happened outside the machine.
type Event interface{ apply(*Machine) }

// Tick says only that time has passed.
type Tick struct{}

// A Node refers to a node, and introduces it if its id is new.
type Node struct {
	ID   NodeID
	Name string // for messages
}

// SetMember adds a node to the members, which serve every job that asks for
// them, or removes it. A task that is running there still counts.
type SetMember struct {
	Node   Node
	Member bool
}

// Open begins a job.
type Open struct {
	Job     JobID
	Nodes   []Node // may include Self
	Members bool
}

// Submit begins a round of a job that has none running.
type Submit struct {
	Job JobID
	// Shards must not change while the job is open, but may be another slice next round.
	Shards []Shard
	// Window bounds the deltas that wait for an earlier shard; 0 is no bound.
	Window int
}

// Abort ends a job's round, if one is running, and stops its work.
type Abort struct{ Job JobID }

// Close aborts a job and forgets it.
type Close struct{ Job JobID }

// Probed answers a Probe.
type Probed struct {
	Call CallID
	Info Info
	Err  error
}

// Answered answers an Ask.
type Answered struct {
	Call     CallID
	Accepted bool
	Err      error
	Changed  bool // Err says that another kind of node is behind the port now
}

// Trained answers a Train.
type Trained struct {
	Call   CallID
	Result Result
	Err    error // with ShardError, Changed and NodeError
}
