// Package faults kills, freezes and abuses real gaggle processes. Each job must
// end with the model of a run without faults, or with an error that names the cause.
package faults
