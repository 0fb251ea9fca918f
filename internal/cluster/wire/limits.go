package wire

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// Limits bound what the other end of a connection can cost. A zero field means its default.
type Limits struct {
	// MessageBytes is the size of the largest call or reply.
	MessageBytes int64
	// BufferBytes is the memory that a server's connections share for messages
	// on their way in or out. One message at a time may go beyond it.
	BufferBytes int64
	// Connections is the number at which a server starts to close idle ones.
	Connections int
	// Weights is the most that a model may have. Handlers enforce it.
	Weights int
	// MessageTimeout is how long the other end may stall in the middle of a message.
	MessageTimeout time.Duration
}

// DefaultLimits returns limits that are above real use.
func DefaultLimits() Limits {
	return Limits{
		MessageBytes:   32 << 20,
		BufferBytes:    16 << 20,
		Connections:    4096,
		Weights:        4_000_000,
		MessageTimeout: 10 * time.Second,
	}
}

// OrDefaults returns l with its zero fields filled in.
func (l Limits) OrDefaults() Limits {
	defaults := DefaultLimits()
	return Limits{
		// The protocol's sizes have 31 bits.
		MessageBytes:   min(cmp.Or(l.MessageBytes, defaults.MessageBytes), math.MaxInt32),
		BufferBytes:    cmp.Or(l.BufferBytes, defaults.BufferBytes),
		Connections:    cmp.Or(l.Connections, defaults.Connections),
		Weights:        cmp.Or(l.Weights, defaults.Weights),
		MessageTimeout: cmp.Or(l.MessageTimeout, defaults.MessageTimeout),
	}
}

// maxPath is above what any system opens.
const maxPath = 4096

// CheckPath refuses a caller's path before it can be kept or logged.
func CheckPath(path string) error {
	if len(path) > maxPath {
		return fmt.Errorf("the path has %d bytes, and the limit is %d", len(path), maxPath)
	}
	return nil
}
