// Package mlp is a ReLU network in float32, trained shard by shard.
//
// In a round, every shard takes minibatch gradient steps from the same weights
// ([Task]). The [Learner] averages the changes, weighted by rows, and applies
// the average with Nesterov momentum. An ensemble is several such networks that
// differ only in their random streams; a [Predictor] averages their answers.
//
// Features should be standardised: the defaults of a [Recipe] assume it.
//
// A [Design] gives the same trainer what real tables need: an embedding of each
// column, dropout and AdamW. Its caller runs the rounds and keeps the state.
package mlp
