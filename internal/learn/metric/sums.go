package metric

// Sums are what a score is made from. Those of several shards add up to those of all their rows.
type Sums struct {
	Rows, Wrong int
}

// Add takes in other rows.
func (s *Sums) Add(other Sums) { s.Rows, s.Wrong = s.Rows+other.Rows, s.Wrong+other.Wrong }

// Score is the one number that progress shows and sweeps rank by. Lower is better.
func (s Sums) Score() float64 { return float64(s.Wrong) / float64(s.Rows) }
