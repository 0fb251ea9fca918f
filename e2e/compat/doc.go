// Package compat compares today's gaggle with the release, which it builds from git
// history. Its tests need the build tag compat; `make compat` runs them.
package compat
