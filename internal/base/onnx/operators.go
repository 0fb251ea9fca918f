package onnx

// Each function here is the ONNX operator of its name. Those of several operands broadcast as NumPy does.

func (v Value) op(operator string, others ...Value) Value {
	return v.graph.op(operator, append([]Value{v}, others...))
}

// Add is v + w.
func (v Value) Add(w Value) Value { return v.op("Add", w) }

// Sub is v − w.
func (v Value) Sub(w Value) Value { return v.op("Sub", w) }

// Mul is v × w.
func (v Value) Mul(w Value) Value { return v.op("Mul", w) }

// Div is v / w.
func (v Value) Div(w Value) Value { return v.op("Div", w) }

// MatMul is the product of two matrices.
func (v Value) MatMul(w Value) Value { return v.op("MatMul", w) }

// Max is the greater of each pair.
func (v Value) Max(w Value) Value { return v.op("Max", w) }

// Min is the lesser of each pair.
func (v Value) Min(w Value) Value { return v.op("Min", w) }

// Equal is v = w.
func (v Value) Equal(w Value) Value { return v.op("Equal", w) }

// Less is v < w.
func (v Value) Less(w Value) Value { return v.op("Less", w) }

// Greater is v > w.
func (v Value) Greater(w Value) Value { return v.op("Greater", w) }

// Or is v or w.
func (v Value) Or(w Value) Value { return v.op("Or", w) }

// Abs drops the sign.
func (v Value) Abs() Value { return v.op("Abs") }

// Sign is -1, 0 or 1.
func (v Value) Sign() Value { return v.op("Sign") }

// Floor rounds down.
func (v Value) Floor() Value { return v.op("Floor") }

// Round takes halves to the even neighbour.
func (v Value) Round() Value { return v.op("Round") }

// Sqrt is the square root.
func (v Value) Sqrt() Value { return v.op("Sqrt") }

// Log is the natural logarithm.
func (v Value) Log() Value { return v.op("Log") }

// Sin takes radians.
func (v Value) Sin() Value { return v.op("Sin") }

// Relu is v, or 0 if that is more.
func (v Value) Relu() Value { return v.op("Relu") }

// IsNaN gives booleans.
func (v Value) IsNaN() Value { return v.op("IsNaN") }

// Softmax works on each row of a matrix.
func (v Value) Softmax() Value { return v.op("Softmax") }

// Where chooses by the booleans in v.
func (v Value) Where(then, otherwise Value) Value { return v.op("Where", then, otherwise) }

// Clip keeps v within two bounds.
func (v Value) Clip(lowest, highest float64) Value {
	return v.op("Clip", v.graph.Scalar(lowest), v.graph.Scalar(highest))
}

// Cast converts each element.
func (v Value) Cast(to Type) Value {
	return v.graph.op("Cast", []Value{v}, intAttribute("to", int64(to)))
}

// Gather replaces each index by that element of the vector v.
func (v Value) Gather(indexes Value) Value { return v.op("Gather", indexes) }

// GatherColumns makes a matrix of these columns of v.
func (v Value) GatherColumns(columns []int64) Value {
	return v.graph.op("Gather", []Value{v, v.graph.Ints(columns...)}, intAttribute("axis", 1))
}

// Concat sets matrices side by side.
func Concat(parts ...Value) Value { return parts[0].graph.op("Concat", parts, intAttribute("axis", 1)) }

// ReduceSum makes one column of a matrix.
func (v Value) ReduceSum() Value { return v.op("ReduceSum", v.graph.Ints(1)) }

// ReduceMax makes one column of a matrix.
func (v Value) ReduceMax() Value { return v.op("ReduceMax", v.graph.Ints(1)) }

// ArgMax is a column with the place of each row's first greatest element.
func (v Value) ArgMax() Value { return v.graph.op("ArgMax", []Value{v}, intAttribute("axis", 1)) }

// Squeeze makes a vector of a matrix of one column.
func (v Value) Squeeze() Value { return v.op("Squeeze", v.graph.Ints(1)) }

// RegexFullMatch takes a pattern in the syntax of RE2.
func (v Value) RegexFullMatch(pattern string) Value {
	return v.graph.op("RegexFullMatch", []Value{v}, attribute("pattern", holdsString).text(attributeString, pattern))
}

// LabelEncoder replaces each string by the value at its place among the keys.
func (v Value) LabelEncoder(keys []string, values []int64, otherwise int64) Value {
	return v.labelEncoder(stringsAttribute("keys_strings", keys), values, otherwise)
}

// NumberEncoder is [Value.LabelEncoder] for doubles.
func (v Value) NumberEncoder(keys []float64, values []int64, otherwise int64) Value {
	return v.labelEncoder(doublesAttribute("keys_tensor", keys), values, otherwise)
}

func (v Value) labelEncoder(keys message, values []int64, otherwise int64) Value {
	return v.graph.addNode(v.graph.newValue(), mlDomain, "LabelEncoder", []Value{v}, []message{
		keys, intsAttribute("values_int64s", values...), intAttribute("default_int64", otherwise),
	})
}
