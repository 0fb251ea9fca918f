package kernel

// A Penalty holds back splits that rest on little. Both numbers are in the units of a [Sum]'s hessian.
type Penalty struct {
	// L2 is added to each side's hessian, and is positive.
	L2 float32
	// Least is the hessian that each side must have, and is positive.
	Least int32
}

// Merit is twice what the best value for a leaf takes off its loss.
func (p Penalty) Merit(s Sum) float32 {
	g := float32(s.Gradient())
	return g * g / (float32(s.Hessian()) + p.L2)
}

// Split is the merit of two leaves together, or 0 if one is too light.
func (p Penalty) Split(left, right Sum) float32 {
	if left.Hessian() < p.Least || right.Hessian() < p.Least {
		return 0
	}
	return p.Merit(left) + p.Merit(right)
}

// BestCut tries start plus cells[:cut+1] against the rest of total, and returns the first cut with the
// highest merit. The merit is 0 if there is none.
func BestCut(cells []Sum, start, total Sum, p Penalty) (merit float32, cut int) {
	if merit, cut, done := bestCutVector(cells, start, total, p); done {
		return merit, cut
	}
	return bestCutGo(cells, start, total, p)
}

func bestCutGo(cells []Sum, left, total Sum, p Penalty) (merit float32, cut int) {
	for i, cell := range cells {
		left += cell
		if m := p.Split(left, total-left); m > merit {
			merit, cut = m, i
		}
	}
	return merit, cut
}
