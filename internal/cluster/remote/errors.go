package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/apache/thrift/lib/go/thrift"
)

var (
	// ErrChanged means that the node behind the port is not the one that Probe
	// last described. Nothing has failed: probe again.
	ErrChanged = errors.New("another kind of node is behind the port now")

	// ErrSilent means that the connection was accepted and no answer came in time.
	ErrSilent = errors.New("it accepts a connection but does not answer; most likely it is a Python process that is busy with another caller, or else it is frozen")

	// ErrPython is the answer to a request that only Go nodes can carry out.
	ErrPython = errors.New("it is a Python node")

	errClosed = errors.New("the node was closed")
)

// A ShardError means that the node is healthy but cannot do this shard.
type ShardError struct {
	// Shard is the shard's name.
	Shard string
	// Cause reads on after "shard NAME: ".
	Cause string
}

func (e *ShardError) Error() string { return fmt.Sprintf("shard %s: %s", e.Shard, e.Cause) }

// raised reports whether the server answered with an exception of this type.
func raised(err error, typeID int32) bool {
	exception, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && exception.TypeId() == typeID
}

// hungUp reports whether the other end closed or reset the connection.
func hungUp(err error) bool {
	// The names of the system's errors differ on Windows, so the test is for the operation.
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return !failed.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// silence is ErrSilent and context.DeadlineExceeded at once, in the words of the first.
type silence struct{}

func (silence) Error() string   { return ErrSilent.Error() }
func (silence) Unwrap() []error { return []error{ErrSilent, context.DeadlineExceeded} }
