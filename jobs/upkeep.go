package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/gaggle/gaggle/coordinator"
)

const (
	lookInterval = 250 * time.Millisecond
	// saveInterval is how much of the learning curve a crash can hide until the job's checkpoint restores it.
	saveInterval = 5 * time.Second
	// A job that has only waited for harmlessAfter is not what kills the process.
	harmlessAfter = 10 * time.Second
	// giveWayAfter is long because a job that gives way has to read its shards again.
	giveWayAfter = 20 * time.Second
)

// upkeep does what depends on time, until the queue stops.
func (q *Queue) upkeep() {
	look, save, expire := time.NewTicker(lookInterval), time.NewTicker(saveInterval), time.NewTicker(time.Hour)
	for {
		select {
		case now := <-look.C:
			q.look(now, !q.hasNodes())
		case <-save.C:
			q.saveProgress()
		case now := <-expire.C:
			q.mu.Lock()
			q.expireUploads(now)
			q.mu.Unlock()
		case <-q.ctx.Done():
			return
		}
	}
}

func (q *Queue) hasNodes() bool {
	return q.config.Local || slices.ContainsFunc(q.config.Coordinator.Nodes(), func(node coordinator.NodeStatus) bool {
		return node.Member && node.State != "down"
	})
}

// look notes what the running jobs wait for, and forgives their crashes once they are seen to be harmless.
func (q *Queue) look(now time.Time, noNodes bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	changed := noNodes != q.noNodes
	q.noNodes = noNodes
	for _, id := range q.line.Running() {
		e := q.entries[id]
		if q.noteAwaited(e) || changed {
			q.touch(e)
		}
		if word, _ := q.holdUp(e); word == "" {
			e.waitingSince = time.Time{}
		} else if e.waitingSince.IsZero() {
			e.waitingSince = now
		}
		// Furthest never falls, so a job cannot be forgiven for ever on the same rounds.
		advanced, idle := e.Round > e.Furthest, !e.waitingSince.IsZero() && now.Sub(e.waitingSince) >= harmlessAfter
		e.Furthest = max(e.Furthest, e.Round)
		if e.Crashes > 0 && (advanced || idle) {
			e.Crashes = 0
			q.saveOrRetry(e)
			q.line.Trust(id)
		}
	}
	q.startNext()
	q.breakStall(now)
}

// breakStall sends the job that has waited longest for shards to the back of the line, when
// nothing else would ever move it. Such jobs never end by themselves, and could hold every turn.
func (q *Queue) breakStall(now time.Time) {
	if q.line.InLine() == 0 {
		q.stalledSince = time.Time{}
		return
	}
	if q.stalledSince = cmp.Or(q.stalledSince, now); now.Sub(q.stalledSince) < giveWayAfter {
		return
	}
	var idlest *entry
	for _, id := range slices.Sorted(slices.Values(q.line.Running())) {
		switch e := q.entries[id]; {
		case e.waitingSince.IsZero() || e.givesWay:
			return
		case e.waitsForShards && (idlest == nil || e.waitingSince.Before(idlest.waitingSince)):
			idlest = e
		}
	}
	if idlest != nil {
		q.config.Log.Info("job gives way while it waits for shards", "job", idlest.ID)
		idlest.givesWay = true
		idlest.stop()
	}
}

func (q *Queue) saveProgress() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.entries {
		if e.unsaved {
			q.saveOrRetry(e)
		}
	}
}
