// Package trees grows gradient-boosted trees on histograms, level by level.
//
// A [Learner] never sees rows. It learns what it needs from exchanges whose answers are whole
// numbers: a survey of the classes, counts from which the bins come, and a histogram for each leaf
// of a level. Whole numbers add up exactly, and every random choice about a row comes from a hash
// of its content. So the trees do not depend on threads, nodes, shards or the order of rows.
//
// Floating-point steps are the same on every processor: none calls math.Exp or math.Log, and a
// product that feeds a sum is converted first, which forbids the compiler to fuse the two.
package trees

import "github.com/gaggle/gaggle/ml"

// Kind is that of this package's blocks, tasks and models.
const Kind ml.Kind = "trees"
