package onnx

// A Forest collects trees for the operator TreeEnsembleRegressor. The zero value has none.
//
// The later operator TreeEnsemble makes smaller files, but needs a later runtime.
type Forest struct {
	// tree counts from 1, and root is the place of its first node.
	tree, root int32

	// These have an element for each node.
	trees, ids, features, ifTrue, ifFalse, missingIsTrue []int32
	modes                                                []string
	thresholds                                           []float64

	// These have an element for each leaf.
	leafTrees, leafIDs, leafOutputs []int32
	leafValues                      []float32
}

// A Node is a test or a leaf of the tree that a forest has last started.
type Node int32

// StartTree makes the next node the root of a new tree.
func (f *Forest) StartTree() { f.tree, f.root = f.tree+1, int32(len(f.ids)) }

func (f *Forest) add(mode string, feature int, threshold float64) Node {
	id := int32(len(f.ids)) - f.root
	f.trees, f.ids, f.modes = append(f.trees, f.tree-1), append(f.ids, id), append(f.modes, mode)
	f.features, f.thresholds = append(f.features, int32(feature)), append(f.thresholds, threshold)
	f.ifTrue, f.ifFalse, f.missingIsTrue = append(f.ifTrue, 0), append(f.ifFalse, 0), append(f.missingIsTrue, 0)
	return Node(id)
}

// Leaf adds its value to one of the outputs.
func (f *Forest) Leaf(output int, value float32) Node {
	leaf := f.add("LEAF", 0, 0)
	f.leafTrees, f.leafIDs = append(f.leafTrees, f.tree-1), append(f.leafIDs, int32(leaf))
	f.leafOutputs, f.leafValues = append(f.leafOutputs, int32(output)), append(f.leafValues, value)
	return leaf
}

// AtMost tests whether a feature is at most the threshold. Rows that fail go on to the node that is added
// next, as onnxruntime wants it. [Forest.Send] says where the others go.
func (f *Forest) AtMost(feature int, threshold float64, missingPasses bool) Node {
	test := f.add("BRANCH_LEQ", feature, threshold)
	at := f.root + int32(test)
	if f.ifFalse[at] = int32(test) + 1; missingPasses {
		f.missingIsTrue[at] = 1
	}
	return test
}

// Send leads the rows that pass a test to a later node, which other tests may lead to as well.
func (f *Forest) Send(test, to Node) { f.ifTrue[f.root+int32(test)] = int32(to) }

// Sum adds up, for each row of features and each output, the leaves that the row ends in. The sums
// are doubles with the precision of a float.
func (f *Forest) Sum(features Value, outputs int) Value {
	if f.tree == 0 {
		// The operator needs a tree.
		f.StartTree()
		f.Leaf(0, 0)
	}
	g := features.graph
	return g.addNode(g.newValue(), mlDomain, "TreeEnsembleRegressor", []Value{features}, []message{
		intAttribute("n_targets", int64(outputs)),
		intsAttribute("nodes_treeids", f.trees...),
		intsAttribute("nodes_nodeids", f.ids...),
		stringsAttribute("nodes_modes", f.modes),
		intsAttribute("nodes_featureids", f.features...),
		doublesAttribute("nodes_values_as_tensor", f.thresholds),
		intsAttribute("nodes_truenodeids", f.ifTrue...),
		intsAttribute("nodes_falsenodeids", f.ifFalse...),
		intsAttribute("nodes_missing_value_tracks_true", f.missingIsTrue...),
		intsAttribute("target_treeids", f.leafTrees...),
		intsAttribute("target_nodeids", f.leafIDs...),
		intsAttribute("target_ids", f.leafOutputs...),
		floatsAttribute("target_weights", f.leafValues),
	}).Cast(Double)
}
