// Package remote is how a coordinator talks to one compute node, Python or Go.
//
// The process behind a port can be replaced at any moment, so all that is known
// of a node is known of one connection. Each new connection begins with
// describe, which tells the two kinds apart, and the order of V and W that
// worked on an earlier connection is only a first guess.
//
// A Go node gets blocks of rows by content hash, on connections that are kept.
// A Python node gets paths, on one connection at most, which is soon given up
// because the node serves nobody else meanwhile.
//
// Nothing here has a timeout of its own: every call ends with its context.
// Errors do not name the node, which the caller knows.
package remote
