package onnx

import "math"

// The functions here are made of several operators.

// Asinh is for doubles, which onnxruntime's own operator does not take.
func (v Value) Asinh() Value {
	// From here on the 1 under the root is lost in rounding, and further on the square would overflow.
	const large = 1e9
	g, size := v.graph, v.Abs()
	usual := size.Add(size.Mul(size).Add(g.Scalar(1)).Sqrt()).Log()
	return size.Greater(g.Scalar(large)).Where(size.Log().Add(g.Scalar(math.Ln2)), usual).Mul(v.Sign())
}

// Cos is for doubles, which onnxruntime's own operator does not take.
func (v Value) Cos() Value { return v.Add(v.graph.Scalar(math.Pi / 2)).Sin() }

// Quotient divides whole numbers that are held as doubles, and rounds down.
func (v Value) Quotient(divisor float64) Value { return v.Div(v.graph.Scalar(divisor)).Floor() }

// Remainder is what [Value.Quotient] leaves, which is never negative.
func (v Value) Remainder(divisor float64) Value {
	return v.Sub(v.Quotient(divisor).Mul(v.graph.Scalar(divisor)))
}

// Plus is Add for a constant that may be tiny. onnxruntime drops an Add or a Sub whose constant
// would be 0 as a float, and keeps a Sum.
func (v Value) Plus(constant Value) Value { return v.op("Sum", constant) }

// Standardise is (v − means) / scales, with a mean and a scale for each column.
func (v Value) Standardise(means, scales []float64) Value {
	offsets := make([]float64, len(means))
	for i, mean := range means {
		offsets[i] = -mean
	}
	return v.Plus(v.graph.Doubles(offsets)).Div(v.graph.Doubles(scales))
}

// Dense is a layer of a network: v·weights + bias, with a row of weights for each column of v.
func (v Value) Dense(weights, bias []float32) Value {
	return v.MatMul(v.graph.Floats(weights, len(weights)/len(bias), len(bias))).Add(v.graph.Floats(bias, len(bias)))
}

// Mean is for doubles, which onnxruntime's own operator does not take.
func Mean(values []Value) Value {
	sum := values[0]
	for _, v := range values[1:] {
		sum = sum.Add(v)
	}
	return sum.Div(sum.graph.Scalar(float64(len(values))))
}
