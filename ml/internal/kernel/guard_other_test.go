//go:build !unix

package kernel

import "pgregory.net/rapid"

// atEdge has no guard page here, so only the sentinels catch an overrun.
func atEdge[T any](_ *rapid.T, n int) []T { return make([]T, n) }
