// Package ops tests the scripts and the packages, with real processes, a real
// sshd and a real Slurm. GAGGLE_TEST_BASH names another bash to run the scripts.
package ops
