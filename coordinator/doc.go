// Package coordinator runs training jobs on compute nodes or in this process.
//
// A [Coordinator] has one pool of nodes and one scheduler, which all its jobs
// share. [Coordinator.Train] is the only training loop in gaggle: it has the
// job's family make a round's exchanges, validates, and saves a checkpoint. Which node
// runs what, and what happens when one fails, is decided in internal/sched.
//
// [Service] offers a coordinator over Thrift, as coordinator_node.py does.
package coordinator
