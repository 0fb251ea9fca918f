package hyperband

import (
	"cmp"
	"slices"
)

// State is a trial's place in its bracket.
type State string

// The states.
const (
	Pending  State = "pending"  // it may start its next rung
	Running  State = "running"  // between Next and Score or Fail
	Waiting  State = "waiting"  // for the rest of its rung
	Stopped  State = "stopped"  // it was not promoted
	Finished State = "finished" // it has run its bracket's last rung
	Failed   State = "failed"
)

// A Standing is what is known of one trial.
type Standing struct {
	Bracket int
	State   State
	// Error was measured after Rounds rounds. Rounds is 0 before the first measurement.
	// Tie decides between equal errors, and lower is better too.
	Rounds     int
	Error, Tie float64
}

// A Tournament runs a plan. Trials are numbered from 0, bracket by bracket.
type Tournament struct {
	plan      []Bracket
	standings []Standing
	// For each bracket: its current rung, that rung's trials, and how many of them have no result yet.
	rung, open []int
	entrants   [][]int
	ready      []int
}

// New starts every bracket at its first rung.
func New(plan []Bracket) *Tournament {
	t := &Tournament{plan: plan, rung: make([]int, len(plan)), open: make([]int, len(plan)), entrants: make([][]int, len(plan))}
	for bracket := range plan {
		var trials []int
		for range plan[bracket][0].Trials {
			trials = append(trials, len(t.standings))
			t.standings = append(t.standings, Standing{Bracket: bracket})
		}
		t.enter(bracket, trials)
	}
	return t
}

func (t *Tournament) enter(bracket int, trials []int) {
	t.entrants[bracket], t.open[bracket] = trials, len(trials)
	for _, trial := range trials {
		t.standings[trial].State = Pending
	}
	t.ready = append(t.ready, trials...)
}

// Next gives a trial to train up to so many rounds. If there is none, and none is running, the tournament is over.
func (t *Tournament) Next() (trial, rounds int, ok bool) {
	if len(t.ready) == 0 {
		return 0, 0, false
	}
	trial, t.ready = t.ready[0], t.ready[1:]
	t.standings[trial].State = Running
	return trial, t.target(trial), true
}

func (t *Tournament) target(trial int) int {
	bracket := t.standings[trial].Bracket
	return t.plan[bracket][t.rung[bracket]].Rounds
}

// Score records a running trial's error.
func (t *Tournament) Score(trial int, rate, tie float64) {
	s := &t.standings[trial]
	s.State, s.Rounds, s.Error, s.Tie = Waiting, t.target(trial), rate, tie
	if t.rung[s.Bracket] == len(t.plan[s.Bracket])-1 {
		s.State = Finished
	}
	t.settle(s.Bracket)
}

// Fail takes a running trial out: it is never promoted, and cannot win.
func (t *Tournament) Fail(trial int) {
	t.standings[trial].State = Failed
	t.settle(t.standings[trial].Bracket)
}

// settle promotes only when the whole rung is in, which is what makes the order of arrival irrelevant.
func (t *Tournament) settle(bracket int) {
	if t.open[bracket]--; t.open[bracket] > 0 || t.rung[bracket] == len(t.plan[bracket])-1 {
		return
	}
	ranked := slices.DeleteFunc(t.entrants[bracket], func(trial int) bool { return t.standings[trial].State == Failed })
	slices.SortFunc(ranked, t.compare)
	t.rung[bracket]++
	promoted := min(len(ranked), t.plan[bracket][t.rung[bracket]].Trials)
	for _, trial := range ranked[promoted:] {
		t.standings[trial].State = Stopped
	}
	t.enter(bracket, ranked[:promoted])
}

// compare puts the lower error first; on a tie, the lower Tie, then the longer trained, then the earlier.
func (t *Tournament) compare(a, b int) int {
	x, y := t.standings[a], t.standings[b]
	return cmp.Or(cmp.Compare(x.Error, y.Error), cmp.Compare(x.Tie, y.Tie), y.Rounds-x.Rounds, a-b)
}

// Standings must not be changed, and changes with the tournament.
func (t *Tournament) Standings() []Standing { return t.standings }

// Best is the trial whose latest error is lowest.
func (t *Tournament) Best() (best int, ok bool) {
	for trial, s := range t.standings {
		if s.Rounds > 0 && s.State != Failed && (!ok || t.compare(trial, best) < 0) {
			best, ok = trial, true
		}
	}
	return best, ok
}
