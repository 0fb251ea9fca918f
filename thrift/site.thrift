// The calls between a coordinator and a site. A site dials the coordinator's Thrift port and calls
// take_site. After the reply it sends one byte, 1 for plain or 2 for TLS, and then the connection
// carries yamux. The coordinator opens a stream for each call of site_service.
//
// A site has none of a compute node's calls: it takes no path, no block and no shutdown.
// The binary forms named here are Go's gob of the types in internal/cluster/link.

namespace go sitecalls

// The call was understood and will not be carried out. The cause quotes no cell and has no path.
exception refusal {
  1: required string cause,
}

// The site has lost what the call builds on, as it does when it starts again.
exception forgotten {
  1: required bool rows,  // the rows must be opened again; otherwise the task must be sent whole
}

service site_host {
  void take_site(),
}

service site_service {
  // Gives a Description.
  binary describe(),

  // Says that the site is taken, or else why not.
  void welcome(1: required string refusal),

  // Takes a Request and gives a Reply. model is empty unless the request is to measure one.
  binary ask(
    1: required string job,
    2: required string table,
    3: required binary request,
    4: required binary model,
  ) throws (1: refusal refused, 2: forgotten lost),

  // Runs a family's task on rows that the job has opened, and gives its answer.
  binary run(
    1: required string job,
    2: required i32 rows,
    3: required bool validation,
    4: required binary task,
    5: required i32 shard,
  ) throws (1: refusal refused, 2: forgotten lost),

  void end_job(1: required string job),
}
