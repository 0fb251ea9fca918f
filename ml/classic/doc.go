// Package classic is the model that the Python nodes train: two layers in
// float64, with no activation on the way forward and a ReLU mask on the way
// back. Deltas from Go and Python nodes are averaged into one model, so that
// oddity is part of the contract. docs/model.md gives the arithmetic.
package classic
