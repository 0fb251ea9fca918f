package wire

import (
	"errors"
	"math"

	"golang.org/x/sys/windows"
)

const errAddressInUse = windows.WSAEADDRINUSE

func outOfDescriptors(err error) bool { return errors.Is(err, windows.WSAEMFILE) }

func connectionsAllowed() int { return math.MaxInt }
