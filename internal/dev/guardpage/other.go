//go:build !unix

package guardpage

// Before returns ordinary memory on this system.
func Before[T any](_ Test, n int) []T { return make([]T, n) }
