// Package classic is the model that the Python nodes train: two layers in
// float64, with no activation on the way forward and a ReLU mask on the way
// back. Deltas from Go and Python nodes are averaged into one model, so that
// oddity is part of the contract. docs/model.md gives the arithmetic, and
// internal/reference, the tests' oracle, follows it to the letter.
//
// A block is stored once, in panels of rows. A band of panels goes forward and
// backward while it is in the cache, and the bands' gradients are added in an
// order that depends on the shapes alone. A warm task allocates nothing.
//
// For d features, h hidden units and k classes, a cost estimate picks one of two orders:
//   - The plain one goes layer by layer, in 2dh + 3hk multiply-adds a row. It suits
//     few rows, or a hidden layer that is narrow for its classes.
//   - The shortcut takes the scores from W·V, and corrects W's gradient only for each
//     unit's minority: the rows where it is not in its usual state. If their share is
//     p, about a half at worst, it takes 2dk + p·h(d+k), and dh in float32 for the signs.
//
// The tests run both orders on every kernel that the machine has, and -rapid.seed gives
// them other random shapes. The kernels are in ml/internal/kernel; run
// `make gen-kernels` after editing their generator.
package classic
