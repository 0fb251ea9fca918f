package explain

import (
	"cmp"
	"math"
	"slices"
)

// A Point is a place on a chart.
type Point struct{ X, Y float64 }

// Curves say how well one class is told from the rest, at every threshold.
type Curves struct {
	Class int
	// Share is that of the rows that have the class.
	Share float64
	AUC   float64
	// ROC has the false positive rate and the recall, and PrecisionRecall the recall and the precision.
	ROC, PrecisionRecall []Point
}

// A claim is a probability that the model gave for something, and whether that was so.
type claim struct {
	probability float64
	held        bool
	// rows made it.
	rows int
}

// claimsFor has each row's probability of one class.
func claimsFor(rows []sampledRow, class int) []claim {
	claims := make([]claim, len(rows))
	for i, row := range rows {
		claims[i] = claim{row.values[class], int(row.target) == class, 1}
	}
	return claims
}

// confidences has each row's probability of its likeliest class.
func confidences(rows []sampledRow) []claim {
	claims := make([]claim, len(rows))
	for i, row := range rows {
		highest := slices.Max(row.values)
		claims[i] = claim{highest, slices.Index(row.values, highest) == int(row.target), 1}
	}
	return claims
}

// curvesOf returns false unless some rows have the class and some do not.
func curvesOf(claims []claim, class int) (Curves, bool) {
	const step = 0.004 // Nearer points would be the same on a page.
	all := cutAt(claims, 0)
	if all.Hits == 0 || all.FalseAlarms == 0 {
		return Curves{}, false
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(b.probability, a.probability) })
	c := Curves{Class: class, Share: all.Precision(), ROC: []Point{{}}}
	var before Point
	hits, passed := 0, 0
	for i, claim := range claims {
		if passed += claim.rows; claim.held {
			hits += claim.rows
		}
		last := i == len(claims)-1
		if !last && claims[i+1].probability == claim.probability {
			continue
		}
		at := Point{float64(passed-hits) / float64(all.FalseAlarms), float64(hits) / float64(all.Hits)}
		c.AUC, before = c.AUC+(at.X-before.X)*(at.Y+before.Y)/2, at
		if drawn := c.ROC[len(c.ROC)-1]; last || max(at.X-drawn.X, at.Y-drawn.Y) >= step {
			c.ROC = append(c.ROC, at)
			c.PrecisionRecall = append(c.PrecisionRecall, Point{at.Y, float64(hits) / float64(passed)})
		}
	}
	c.PrecisionRecall = slices.Insert(c.PrecisionRecall, 0, Point{0, c.PrecisionRecall[0].Y})
	return c, true
}

// A Cut counts rows by whether their probability reaches a threshold, and whether what it was for was so.
type Cut struct {
	Threshold                           float64
	Hits, FalseAlarms, Misses, Rejected int
}

func cutAt(claims []claim, threshold float64) Cut {
	cut := Cut{Threshold: threshold}
	for _, claim := range claims {
		switch reached := claim.probability >= threshold; {
		case reached && claim.held:
			cut.Hits += claim.rows
		case reached:
			cut.FalseAlarms += claim.rows
		case claim.held:
			cut.Misses += claim.rows
		default:
			cut.Rejected += claim.rows
		}
	}
	return cut
}

// Rows counts them all.
func (c Cut) Rows() int { return c.Hits + c.FalseAlarms + c.Misses + c.Rejected }

// Reached is the share of the rows that reach the threshold.
func (c Cut) Reached() float64 { return float64(c.Hits+c.FalseAlarms) / float64(c.Rows()) }

// Precision is NaN if no row reaches the threshold.
func (c Cut) Precision() float64 { return float64(c.Hits) / float64(c.Hits+c.FalseAlarms) }

// Recall is NaN if there was nothing to find.
func (c Cut) Recall() float64 { return float64(c.Hits) / float64(c.Hits+c.Misses) }

// Error is the share of the rows on the wrong side.
func (c Cut) Error() float64 { return float64(c.FalseAlarms+c.Misses) / float64(c.Rows()) }

// F1 is the harmonic mean of precision and recall.
func (c Cut) F1() float64 {
	return float64(2*c.Hits) / float64(max(1, 2*c.Hits+c.FalseAlarms+c.Misses))
}

// calibration sets the mean probability of each tenth of the scale against how often it came true.
// A tenth with few rows joins the next, since its share would be mostly chance.
func calibration(claims []claim) (points []Point) {
	const tenths, fewestRows = 10, 20
	type group struct{ rows, probability, held float64 }
	var bins [tenths]group
	for _, claim := range claims {
		bin := &bins[min(int(math.Floor(claim.probability*tenths)), tenths-1)]
		rows := float64(claim.rows)
		if bin.rows, bin.probability = bin.rows+rows, bin.probability+rows*claim.probability; claim.held {
			bin.held += rows
		}
	}
	var open group
	left := float64(cutAt(claims, 0).Rows())
	for _, bin := range bins {
		open, left = group{open.rows + bin.rows, open.probability + bin.probability, open.held + bin.held}, left-bin.rows
		if open.rows >= fewestRows && left >= fewestRows || open.rows > 0 && left == 0 {
			points, open = append(points, Point{open.probability / open.rows, open.held / open.rows}), group{}
		}
	}
	return points
}
