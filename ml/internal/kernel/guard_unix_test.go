//go:build unix

package kernel

import (
	"os"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// atEdge returns n values that end where an unreadable page begins.
func atEdge[T any](t *rapid.T, n int) []T {
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	usable := (size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	require.NoError(t, unix.Mprotect(memory[usable:], unix.PROT_NONE))
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[usable-size])), n)
}
