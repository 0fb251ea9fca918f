package metric

import (
	"math"
	"slices"
)

// The tasks, as [Scores] names them.
const (
	Classification = "classification"
	Regression     = "regression"
)

// Scores say how good a model is, beside the baseline of always giving the same answer.
type Scores struct {
	Task string `json:"task"`
	// TrainingRows is 0 where it is not known. ValidationRows is 0 if none were held out.
	TrainingRows   int `json:"training_rows,omitzero"`
	ValidationRows int `json:"validation_rows"`
	// OnTrainingRows says that the scores are those of rows that the model has learnt from.
	OnTrainingRows bool `json:"on_training_rows,omitzero"`

	Metrics Values `json:"metrics"`
	// Baseline answers with the classes' shares of the measured rows, or the training rows' mean.
	Baseline Values `json:"baseline"`
	// Interval has a 95% chance to hold the error, or the RMSE, on all rows like the measured ones.
	Interval [2]float64 `json:"interval"`
	// Positive is the one of two classes that average precision is about: the rarer, unless the user has named one.
	Positive string `json:"positive_class,omitzero"`
	// Sites has the scores of each site's own rows, if the rows are at sites.
	Sites []SiteScores `json:"sites,omitzero"`
}

// SiteScores are one site's part in a job.
type SiteScores struct {
	ID             string `json:"id"`
	TrainingRows   int    `json:"training_rows"`
	ValidationRows int    `json:"validation_rows"`
	// Metrics is empty if the site has no row to measure.
	Metrics   Values `json:"metrics"`
	BytesSent int64  `json:"bytes_sent"`
}

// Values has nil for a metric that the task lacks, or that the rows cannot give.
type Values struct {
	Error            *float64 `json:"error,omitzero"`
	LogLoss          *float64 `json:"log_loss,omitzero"`
	AUC              *float64 `json:"auc,omitzero"`
	AveragePrecision *float64 `json:"average_precision,omitzero"`
	RMSE             *float64 `json:"rmse,omitzero"`
	MAE              *float64 `json:"mae,omitzero"`
	R2               *float64 `json:"r2,omitzero"`
}

// Map returns a copy in which every score is changed.
func (s Scores) Map(change func(float64) float64) Scores {
	for _, v := range []*Values{&s.Metrics, &s.Baseline} {
		for _, score := range []**float64{&v.Error, &v.LogLoss, &v.AUC, &v.AveragePrecision, &v.RMSE, &v.MAE, &v.R2} {
			if *score != nil {
				*score = new(change(**score))
			}
		}
	}
	s.Interval = [2]float64{change(s.Interval[0]), change(s.Interval[1])}
	return s
}

// A Metric is one of the fields of [Values].
type Metric struct {
	// Name is its JSON key, and Title is for people.
	Name, Title    string
	Task           string
	HigherIsBetter bool
	Of             func(Values) *float64
}

// Metrics lists them all. The first of each task is its main score.
func Metrics() []Metric {
	return []Metric{
		{"error", "error", Classification, false, func(v Values) *float64 { return v.Error }},
		{"log_loss", "log loss", Classification, false, func(v Values) *float64 { return v.LogLoss }},
		{"auc", "AUC", Classification, true, func(v Values) *float64 { return v.AUC }},
		{"average_precision", "average precision", Classification, true, func(v Values) *float64 { return v.AveragePrecision }},
		{"rmse", "RMSE", Regression, false, func(v Values) *float64 { return v.RMSE }},
		{"mae", "MAE", Regression, false, func(v Values) *float64 { return v.MAE }},
		{"r2", "R²", Regression, true, func(v Values) *float64 { return v.R2 }},
	}
}

// Named finds a metric by its JSON key.
func Named(name string) (Metric, bool) {
	if i := slices.IndexFunc(Metrics(), func(m Metric) bool { return m.Name == name }); i >= 0 {
		return Metrics()[i], true
	}
	return Metric{}, false
}

// Main is the metric of [Sums.Score].
func Main(task string) Metric {
	return Metrics()[max(0, slices.IndexFunc(Metrics(), func(m Metric) bool { return m.Task == task }))]
}

// z95 deviations to each side hold 95% of a normal distribution.
const z95 = 1.959964

// Scores needs at least one row. labels names the classes.
func (s Sums) Scores(labels []string) Scores { return s.ScoresFor(labels, s.Rarer()) }

// Rarer is the class with fewer rows if there are two, and on a tie the second.
func (s Sums) Rarer() int {
	if len(s.Actual) == 2 && s.Actual[0] < s.Actual[1] {
		return 0
	}
	return 1
}

// ScoresFor is [Sums.Scores] with a positive class of the caller's choice.
func (s Sums) ScoresFor(labels []string, positive int) Scores {
	if s.IsRegression() {
		return Scores{
			Task: Regression, ValidationRows: s.Rows,
			Metrics: s.ofMisses(s.Model), Baseline: s.ofMisses(s.Baseline), Interval: s.rmseInterval(),
		}
	}
	scores := Scores{
		Task: Classification, ValidationRows: s.Rows, Interval: wilson(s.Score(), float64(s.Rows)),
		Metrics:  Values{Error: new(s.Score()), LogLoss: finite(s.LogLoss())},
		Baseline: Values{Error: new(float64(s.Rows-s.commonest()) / float64(s.Rows)), LogLoss: finite(s.entropy())},
	}
	if len(s.Actual) == 2 && s.Actual[0] > 0 && s.Actual[1] > 0 {
		auc, precision := s.Ranks.areas(positive)
		scores.Positive, scores.Metrics.AUC, scores.Metrics.AveragePrecision = labels[positive], &auc, &precision
		scores.Baseline.AUC, scores.Baseline.AveragePrecision = new(0.5), new(float64(s.Actual[positive])/float64(s.Known()))
	}
	return scores
}

// finite keeps out what JSON cannot hold.
func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

func (s Sums) commonest() int { return slices.Max(append([]int{0}, s.Actual...)) }

// entropy is the least log loss that one answer for all rows can have.
func (s Sums) entropy() float64 {
	sum, known := 0.0, float64(s.Known())
	for _, rows := range s.Actual {
		if rows > 0 {
			sum += float64(rows) * math.Log(known/float64(rows))
		}
	}
	return sum / known
}

func (s Sums) ofMisses(m Misses) Values {
	rows := float64(s.Rows)
	values := Values{RMSE: finite(s.Unit * rootMean(m.Squares, s.Rows)), MAE: finite(s.Unit * m.Absolute / rows)}
	// Equal targets leave a spread of nothing but rounding.
	if spread := s.Baseline.Squares - s.Baseline.Signed*s.Baseline.Signed/rows; spread > 1e-10*s.Baseline.Squares {
		values.R2 = finite(1 - m.Squares/spread)
	}
	return values
}

// wilson is Wilson's interval for a share, which holds for few rows and for shares near 0.
func wilson(share, rows float64) [2]float64 {
	weight := z95 * z95 / rows
	centre, reach := share+weight/2, math.Sqrt(weight*share*(1-share)+weight*weight/4)
	return [2]float64{min(share, max(0, (centre-reach)/(1+weight))), max(share, min(1, (centre+reach)/(1+weight)))}
}

// rmseInterval takes the logarithm of the mean square as normal, which allows for its skew.
func (s Sums) rmseInterval() [2]float64 {
	rows, m := float64(s.Rows), s.Model
	variation := rows*m.Fourths/m.Squares/m.Squares - 1 // The squares' variance over their squared mean.
	if math.IsNaN(variation) || math.IsInf(variation, 0) || s.Rows < 2 {
		variation = 2 // That of normal errors.
	}
	factor := math.Exp(z95 / 2 * math.Sqrt(max(variation, 0)/max(rows-1, 1)))
	return [2]float64{s.Score() / factor, s.Score() * factor}
}
