// Package arm64 checks the build for arm64 from an amd64 machine, with binutils and qemu-user. Its
// tests have the build tag "emulated".
package arm64
