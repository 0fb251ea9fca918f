// Package service tests the coordinator as a shared service, with real processes
// that are killed, restarted, joined and left.
package service
