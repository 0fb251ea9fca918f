// Package hyperband decides which trial trains next and for how long (Li, Jamieson,
// DeSalvo, Rostamizadeh and Talwalkar, "Hyperband", JMLR 18, 2018).
//
// It is a pure state machine: it knows no parameters, clock or cluster, and its
// decisions do not depend on the order in which results arrive.
package hyperband

// A Rung trains so many trials up to so many rounds.
type Rung struct {
	Trials int `json:"trials"`
	Rounds int `json:"rounds"`
}

// A Bracket is a series of rungs. The best trials of each go on to the next.
type Bracket []Rung

// Plan lays out the brackets, from the one with most trials to the one with the
// longest first rung. It needs 1 ≤ least ≤ most and factor ≥ 2.
//
// The arithmetic is in integers: log(243)/log(3) in floating point is just below 5,
// which would lose a bracket.
func Plan(least, most, factor int) []Bracket {
	powers := []int{1}
	for least*powers[len(powers)-1]*factor <= most {
		powers = append(powers, powers[len(powers)-1]*factor)
	}
	var plan []Bracket
	for halvings := len(powers) - 1; halvings >= 0; halvings-- {
		trials := ceilDiv(len(powers)*powers[halvings], halvings+1)
		var bracket Bracket
		for i := range halvings + 1 {
			bracket = append(bracket, Rung{Trials: trials / powers[i], Rounds: most / powers[halvings-i]})
		}
		plan = append(plan, bracket)
	}
	return plan
}

// RandomSearch spends plan's budget, rounded up to a whole trial, on trials that all run to the end.
func RandomSearch(plan []Bracket) []Bracket {
	most := plan[0][len(plan[0])-1].Rounds
	return []Bracket{{{Trials: ceilDiv(Budget(plan), most), Rounds: most}}}
}

// Budget counts the rounds of all trials. A promoted trial goes on from where it was.
func Budget(plan []Bracket) (rounds int) {
	for _, bracket := range plan {
		reached := 0
		for _, rung := range bracket {
			rounds += rung.Trials * (rung.Rounds - reached)
			reached = rung.Rounds
		}
	}
	return rounds
}

// Trials counts the trials of all brackets.
func Trials(plan []Bracket) (trials int) {
	for _, bracket := range plan {
		trials += bracket[0].Trials
	}
	return trials
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
