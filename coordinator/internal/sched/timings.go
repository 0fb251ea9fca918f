package sched

import "time"

// docs/scheduling.md quotes some of these.
const (
	// A back-off, after a refusal or a failure, doubles from minBackoff to maxBackoff.
	minBackoff = 50 * time.Millisecond
	maxBackoff = 3 * time.Second
	// forceAfter is how long every live node may refuse before refusals are ignored.
	forceAfter = 10 * time.Second
	// loadDelay is how long a node sleeps before a task that it had refused.
	loadDelay = 3 * time.Second

	// answerTimeout bounds a probe or an ask, neither of which involves any work.
	answerTimeout = 5 * time.Second
	// askGrace is how long an ask may lag before other nodes are asked in its place.
	askGrace = 20 * time.Millisecond
	// checkEvery is the silence after which a node in use is probed.
	checkEvery = 3 * time.Second
	// deadAfter is how long a node must stay unreachable to be reported as dead.
	deadAfter = 3 * time.Second
	// forgetAfter is how long a node that nothing uses is remembered.
	forgetAfter = 10 * time.Minute
	// rejoinGrace is the time that nodes get to join a coordinator that has just started.
	rejoinGrace = 5 * time.Second

	// A job with no node tries outageTries more times, outagePause apart.
	outageTries = 3
	outagePause = 3 * time.Second
	// maxFailures is how often, outagePause apart, a node may fail in one shard
	// before that shard is kept from it. It exceeds the tries of an outage, so
	// that a cluster that fails in everything is not mistaken for one bad shard.
	maxFailures = outageTries + 2
	// maxChanges is how often a node may change its abilities without finishing a task.
	maxChanges = 3

	// proofLasts is how long after its last good answer a node needs no new proof for another job.
	proofLasts = time.Second
	// A dispute waits for another node's answer for forceAfter and disputeTasks times the first one's time.
	disputeTasks = 4

	// minSlack keeps scheduling jitter from making short tasks overdue.
	minSlack = 100 * time.Millisecond
	// longSlack is the slack of long tasks, and of those whose job has no timing yet.
	longSlack = 2 * time.Second

	// A node is slow if it takes slowFactor times the job's typical time and slowMargin more.
	slowFactor = 1.5
	slowMargin = 2 * time.Millisecond
	// A slow node is tried again after retestFactor times its task time, within these bounds.
	retestFactor   = 20
	minRetestPause = time.Second
	maxRetestPause = time.Minute

	// A sticky shard moves to a node that would then be moveFactor times as quick as its holder is now.
	moveFactor = 1.2

	// A node's last slot is kept for a job of short tasks for up to maxHold, if
	// the other job's task would take holdFactor times as long.
	maxHold    = 100 * time.Millisecond
	holdFactor = 8

	// longest caps timeouts and estimates, so that sums of them cannot overflow.
	longest = 365 * 24 * time.Hour
)

// backoff is the pause after so many failures in a row, from 1.
func backoff(failures int) time.Duration {
	return min(minBackoff<<min(failures-1, 10), maxBackoff)
}
