//go:build unix

package wire

import (
	"errors"
	"math"
	"syscall"
)

const errAddressInUse = syscall.EADDRINUSE

func outOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// connectionsAllowed leaves a quarter of the descriptors for files and outgoing connections.
func connectionsAllowed() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt
	}
	descriptors := int(min(limit.Cur, math.MaxInt32))
	return max(1, descriptors-max(16, descriptors/4))
}
