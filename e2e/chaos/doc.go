// Package chaos runs jobs through seeded faults, with real processes behind
// proxies. Its tests need the build tag chaos; `make chaos` runs them.
package chaos
