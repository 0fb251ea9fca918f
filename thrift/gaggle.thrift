// Calls that only Go processes know. Each service extends the original, so one
// port serves Python and Go callers alike.
//
// Call `describe` first: a Python server answers an unknown method that has no
// arguments with UNKNOWN_METHOD and lives on, but drops the connection on binary ones.

include "compute_node.thrift"
include "coordinator_node.thrift"

struct description {
  1: required string version,
  2: required string kernel,  // the vector kernel in use: avx512, avx2, neon or go
  3: required i32 threads,    // how many tasks it can run at full speed
  4: optional double load,    // a compute node's load probability; at 0, receive_task need not be called
  5: optional string field_order,  // vw or wv: how a compute node reads the weights of `train` when d=h=k
  // The families whose blocks a compute node trains on, with spaces between; left out, classic and mlp.
  // It is no list because peers refuse any list but a matrix, even in a field that they skip.
  6: optional string families,
  7: optional bool hashes_rows,  // a compute node has hash_rows
}

enum outcome {
  TRAINED = 1,
  MISSING_BLOCK = 2,  // send the block with put_block and ask again
  REJECTED = 3,       // this task cannot run here; the node is healthy
  MISSING_STATE = 4,  // the task was abridged, and the node lacks what it builds on: send it whole
}

struct task_reply {
  1: required outcome outcome,
  2: optional binary delta,  // with TRAINED: the task's answer, in its family's form
  3: optional string cause,  // with REJECTED
}

// The call was understood and will not be carried out.
exception refused {
  1: required string cause,
}

service go_compute extends compute_node.compute {
  description describe(),

  // Sends one piece of a block of rows. The pieces travel in order on one
  // connection; the last one completes the block, which must match its SHA-256.
  void put_block(
    1: required binary hash,
    2: required i64 size,
    3: required i64 offset,
    4: required binary piece,
  ) throws (1: refused refusal),

  // As train, the delay after a refusal included, but it never opens a path.
  task_reply train_block(
    1: required binary hash,
    2: required binary task,
    3: required i32 shard,
  ),

  // The hash that the rows of the node's own shard would have as a classic block. It is
  // empty if the node has no such shard, or if the file's SHA-256 is unless_file.
  binary hash_rows(1: required string file_name, 2: required binary unless_file),

  // Finishes the running tasks and exits.
  void shut_down(1: required string token) throws (1: refused refusal),
}

service go_coordinator extends coordinator_node.coordinator {
  description describe(),

  // Offers a compute node. An empty host means the address that the call came
  // from. Nodes repeat the call, so that a restarted coordinator learns of them.
  void join(
    1: required string id,
    2: required string host,
    3: required i32 port,
    4: required bool tls,
    5: required string token,
  ) throws (1: refused refusal),

  void leave(1: required string id, 2: required string token) throws (1: refused refusal),
}
