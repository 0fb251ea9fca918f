// Package chaos runs jobs through seeded faults, with real processes behind
// toxiproxy. Its test needs the build tag chaos; `make chaos` runs it.
package chaos
