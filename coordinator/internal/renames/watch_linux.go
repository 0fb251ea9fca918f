package renames

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// A Watch follows one folder. It has no goroutine: events wait in the kernel.
type Watch struct {
	fd    int
	names map[string]bool
}

// Start begins to watch dir. If the system refuses, the watch finds nothing.
func Start(dir string) *Watch {
	const events = unix.IN_MOVED_TO | unix.IN_MOVED_FROM | unix.IN_CREATE | unix.IN_MODIFY | unix.IN_DELETE
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return &Watch{fd: -1}
	}
	_, _ = unix.InotifyAddWatch(fd, dir, events|unix.IN_ONLYDIR)
	return &Watch{fd: fd, names: map[string]bool{}}
}

// Names has the files that were renamed into place and not written to since.
// The next call changes the map.
func (w *Watch) Names() map[string]bool {
	var buffer [4096]byte
	for {
		n, err := unix.Read(w.fd, buffer[:])
		if err != nil || n <= 0 {
			return w.names
		}
		// An event is a watch, a mask, a cookie and a length, and then a padded name.
		for events := buffer[:n]; len(events) > 0; {
			mask := binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			switch events = events[end:]; {
			case mask&unix.IN_Q_OVERFLOW != 0:
				clear(w.names) // A write may be among the lost events.
			case mask&unix.IN_MOVED_TO != 0:
				w.names[name] = true
			default:
				delete(w.names, name)
			}
		}
	}
}

// Close ends the watch.
func (w *Watch) Close() {
	_ = unix.Close(w.fd)
	w.fd = -1
}
