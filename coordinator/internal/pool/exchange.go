package pool

import (
	"slices"

	"github.com/gaggle/gaggle/internal/cluster/remote"
	"github.com/gaggle/gaggle/internal/learn/family"
)

// An exchange collects answers until their turn comes. The pool's lock guards what changes.
type exchange struct {
	job   *Job
	round int
	task  *remote.Task
	news  chan struct{} // wakes the goroutine in Exchange

	answers  []family.Answer // by shard; nil before it has come and after it was taken
	taken    int
	warnings []string
	dissents []dissent
	over     bool
	err      error
}

func newExchange(j *Job, round int, task family.Task) *exchange {
	return &exchange{
		job: j, round: round, task: remote.NewTask(task),
		news: make(chan struct{}, 1), answers: make([]family.Answer, len(j.shards)),
	}
}

func (e *exchange) wake() {
	select {
	case e.news <- struct{}{}:
	default:
	}
}

// receive takes over the answer of a call that has returned, if it has one.
func (e *exchange) receive(shard int, answer family.Answer, counted bool) {
	if !counted {
		e.job.spares.put(answer)
		return
	}
	e.answers[shard] = answer
	if shard == e.taken {
		e.wake()
	}
}

// takePrefix moves the answers whose turn has come to a list.
func (e *exchange) takePrefix(list []family.Answer) []family.Answer {
	for ; e.taken < len(e.answers) && e.answers[e.taken] != nil; e.taken++ {
		list = append(list, e.answers[e.taken])
		e.answers[e.taken] = nil
	}
	return list
}

// window is how many answers may wait for an earlier shard.
func (e *exchange) window() int {
	const mostBytes, fewest = 256 << 20, 32
	return max(fewest, mostBytes/max(1, e.task.AnswerBytes()))
}

// spares are a job's used answers, kept for their memory. One enters only when the call
// that wrote it has returned, so a task that was given up cannot write into another's.
type spares []family.Answer

// get returns nil if there is none, so that no memory is cleared under the lock.
func (s *spares) get() (spare family.Answer) {
	if last := len(*s) - 1; last >= 0 {
		spare = (*s)[last]
		*s = slices.Delete(*s, last, last+1)
	}
	return spare
}

func (s *spares) put(answers ...family.Answer) {
	for _, answer := range answers {
		if answer != nil {
			*s = append(*s, answer)
		}
	}
}
