// Package guardpage gives the tests of assembly kernels memory in which any access past the end is a crash.
package guardpage

// A Test is [testing.T], or the like of it in a property-based test.
type Test interface {
	Cleanup(func())
	Fatal(args ...any)
}
