//go:build unix

package guardpage

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Before returns n values that end where an unreadable page begins. They last as long as the test.
func Before[T any](t Test, n int) []T {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	page, size := os.Getpagesize(), n*int(unsafe.Sizeof(*new(T)))
	usable := (size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	must(err)
	t.Cleanup(func() { must(unix.Munmap(memory)) })
	must(unix.Mprotect(memory[usable:], unix.PROT_NONE))
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[usable-size])), n)
}
