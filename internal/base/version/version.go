// Package version names the running build.
package version

import "runtime/debug"

// stamped is set by the linker in `make build` and `make dist`.
var stamped string

// String returns the release, or the commit of an unreleased build.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
