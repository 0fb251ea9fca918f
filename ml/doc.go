// Package ml says what a model must offer to be trained by a cluster. It and
// the models below it, classic and mlp, know no files and no network.
//
// Each round, a [Learner] hands out one [Task]. The task is run once on every
// [Block] of rows, anywhere, and the learner folds the resulting [Delta] values
// into its weights. A task's result depends on its inputs alone, never on the
// number of threads or on what ran before.
package ml
