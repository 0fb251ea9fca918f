package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

// A summary is the scores in plain words.
type summary struct {
	// Verdict is the first thing that the reader sees, and Detail follows it.
	Verdict, Detail string
	Scores          []score
	// Certainty says how far the main score can be trusted.
	Certainty string
}

type score struct{ Title, Model, Baseline, Meaning string }

func summarise(f *explain.Findings) (s summary) {
	for _, m := range metric.Metrics() {
		if model, baseline := m.Of(f.Scores.Metrics), m.Of(f.Scores.Baseline); model != nil && baseline != nil {
			format := formatOf(m)
			s.Scores = append(s.Scores, score{heading(m.Title), format(*model), format(*baseline), meaning(m, f.Scores.Positive)})
		}
	}
	if f.Model.IsRegression() {
		s.Verdict, s.Detail = verdictOnNumbers(f.Scores)
	} else {
		s.Verdict, s.Detail = verdictOnClasses(f)
	}
	main := metric.Main(f.Scores.Task)
	s.Certainty = fmt.Sprintf("On new rows like these, the %s is likely to be between %s and %s (a 95%% interval).",
		main.Title, formatOf(main)(f.Scores.Interval[0]), formatOf(main)(f.Scores.Interval[1]))
	if f.Scores.OnTrainingRows {
		s.Certainty = "No rows were held out, so these scores are of rows that the model has learnt from. New rows will score worse."
	}
	return s
}

func heading(title string) string { return strings.ToUpper(title[:1]) + title[1:] }

func formatOf(m metric.Metric) func(float64) string {
	switch m.Name {
	case "error":
		return percent
	case "auc", "average_precision", "r2":
		return func(value float64) string { return strings.Replace(fixed(value, 3), "−0.000", "0.000", 1) }
	}
	return number
}

func meaning(m metric.Metric, positive string) string {
	direction := " Lower is better."
	if m.HigherIsBetter {
		direction = " 1 is perfect."
	}
	return map[string]string{
		"error":             "The share of rows that get the wrong class.",
		"log_loss":          "How far off the probabilities are.",
		"auc":               fmt.Sprintf("The chance that a %s row is ranked above another row.", quoted(positive)),
		"average_precision": fmt.Sprintf("How many of the rows ranked highest are truly %s.", quoted(positive)),
		"rmse":              "The usual size of a miss, with large misses counting more.",
		"mae":               "The average size of a miss.",
		"r2":                "The share of the variation that the model accounts for.",
	}[m.Name] + direction
}

func quoted(label string) string { return "“" + name(label) + "”" }

func verdictOnClasses(f *explain.Findings) (verdict, detail string) {
	wrong, guessed := *f.Scores.Metrics.Error, *f.Scores.Baseline.Error
	verdict = fmt.Sprintf("The model is right on %s of the rows, where always guessing the commonest class is right on %s.", percent(1-wrong), percent(1-guessed))
	switch saved := 1 - wrong/guessed; {
	case guessed == 0:
		detail = "All these rows have the same class, so they say little about the model."
	case saved >= 0.01:
		detail = fmt.Sprintf("That is %s fewer mistakes.", wholePercent(saved))
	case saved > -0.01:
		detail = "That is about as many mistakes."
	default:
		detail = "That is more mistakes."
	}
	if f.Threshold != nil {
		detail += fmt.Sprintf(" It predicts %s where that has a probability of %v or more.", quoted(f.Model.Schema.Labels[f.Positive]), f.Threshold.Least)
	}
	at := slices.IndexFunc(f.Classes.Classes, func(c metric.Class) bool { return c.Label == f.Scores.Positive })
	if at >= 0 && f.Scores.Positive != "" {
		class := f.Classes.Classes[at]
		detail += fmt.Sprintf(" It finds %s of the %s rows that are %s", count(class.Correct), count(class.Rows), quoted(class.Label))
		if class.Predicted > 0 {
			detail += ", with " + text.Count(class.Predicted-class.Correct, "false alarm")
		}
		detail += "."
	}
	// A good model of a rare class may seldom predict it, and the error alone would condemn it.
	if auc := f.Scores.Metrics.AUC; auc != nil && *auc >= 0.65 && wrong > 0.9*guessed {
		detail += fmt.Sprintf(" Its probabilities still tell the classes apart (AUC %.2f), so another threshold may serve better.", *auc)
	}
	return verdict, detail
}

func wholePercent(share float64) string {
	if share < 1 {
		share = min(share, 0.99)
	}
	return fixed(100*share, 0) + "%"
}

func verdictOnNumbers(scores metric.Scores) (verdict, detail string) {
	model, baseline := scores.Metrics.MAE, scores.Baseline.MAE
	if model == nil || baseline == nil {
		return "The misses are too large to measure.", ""
	}
	verdict = fmt.Sprintf("The model misses by %s on average, where always guessing the mean misses by %s.", number(*model), number(*baseline))
	switch saved := 1 - *model / *baseline; {
	case saved >= 0.01:
		detail = fmt.Sprintf("Its misses are %s smaller.", wholePercent(saved))
	case saved <= -0.01:
		detail = "Its misses are larger."
	default:
		detail = "Its misses are about as large."
	}
	if r2 := scores.Metrics.R2; r2 != nil && *r2 >= 0.01 {
		detail += fmt.Sprintf(" It accounts for %s of the variation between rows.", percent(*r2))
	}
	return verdict, detail
}

// A fact is a line about the model itself.
type fact struct{ Title, Value string }

func facts(f *explain.Findings) []fact {
	schema, task := f.Model.Schema, f.Scores.Task
	if !f.Model.IsRegression() {
		task += fmt.Sprintf(", with %s classes", count(len(schema.Labels)))
	}
	types := map[table.Type]int{}
	for i := range schema.Columns {
		types[table.TypeOf(&schema.Columns[i])]++
	}
	var columns []string
	for _, kind := range []table.Type{table.Number, table.Category, table.Date} {
		if types[kind] > 0 {
			columns = append(columns, text.Count(types[kind], string(kind)+" column"))
		}
	}
	all := []fact{{"Family", string(f.Model.Weights.Kind())}, {"Task", task}, {"Reads", strings.Join(columns, ", ")}}
	if training := f.Model.Training; training != nil {
		if rows := training.Scores.TrainingRows; rows > 0 {
			all = append(all, fact{"Trained on", count(rows) + " rows"})
		}
		var parameters []string
		for _, parameter := range slices.Sorted(maps.Keys(training.Parameters)) {
			parameters = append(parameters, name(parameter)+"\u00a0"+name(string(training.Parameters[parameter])))
		}
		all = append(all, fact{"Parameters", strings.Join(parameters, ", ")})
	}
	return all
}
