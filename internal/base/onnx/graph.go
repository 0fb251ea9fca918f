// Package onnx builds a graph of ONNX's standard operators, and writes it as a model file.
// The bytes depend only on the calls that built the graph.
package onnx

import (
	"errors"
	"io"
	"math"
	"strconv"
)

// These versions are the first with every operator that is needed. They are those of ONNX 1.15.
const (
	irVersion    = 9
	opsetVersion = 20
	mlDomain     = "ai.onnx.ml"
	mlVersion    = 4
)

// A Type is that of a tensor's elements.
type Type int64

// The types, as TensorProto.DataType numbers them.
const (
	Float  Type = 1
	Int64  Type = 7
	String Type = 8
	Double Type = 11
)

// A Graph computes on any number of rows. The zero value is an empty one.
type Graph struct {
	nodes, constants, inputs, outputs, metadata message
	// reserved are the names that no inner value may take.
	reserved map[string]bool
	values   int
	scalars  map[uint64]Value
}

// A Value is a tensor in a graph.
type Value struct {
	graph *Graph
	name  string
}

// Graph is the one that the value is in.
func (v Value) Graph() *Graph { return v.graph }

// Reserve returns name, or if that is taken, the first of name.1, name.2 and so on that is free.
// The names of inputs and outputs must all be reserved before any value is made.
func (g *Graph) Reserve(name string) string {
	if g.reserved == nil {
		g.reserved = map[string]bool{}
	}
	free := name
	for n := 1; g.reserved[free]; n++ {
		free = name + "." + strconv.Itoa(n)
	}
	g.reserved[free] = true
	return free
}

// IsReserved reports whether a name is taken.
func (g *Graph) IsReserved(name string) bool { return g.reserved[name] }

func (g *Graph) newValue() Value {
	for {
		g.values++
		if name := "v" + strconv.Itoa(g.values); !g.reserved[name] {
			return Value{g, name}
		}
	}
}

// Input declares a tensor of the shape [rows, 1].
func (g *Graph) Input(name string, element Type) Value {
	g.inputs = g.inputs.bytes(graphInput, valueInfo(name, element, 1))
	return Value{g, name}
}

// Output declares a tensor whose shape is the rows, and then the widths.
func (g *Graph) Output(name string, v Value, element Type, widths ...int) {
	g.addNode(Value{g, name}, "", "Identity", []Value{v}, nil)
	g.outputs = g.outputs.bytes(graphOutput, valueInfo(name, element, widths...))
}

// Describe adds to the model's metadata.
func (g *Graph) Describe(key, value string) {
	g.metadata = g.metadata.bytes(modelMetadata, message{}.text(entryKey, key).text(entryValue, value))
}

func (g *Graph) op(operator string, inputs []Value, attributes ...message) Value {
	return g.addNode(g.newValue(), "", operator, inputs, attributes)
}

func (g *Graph) addNode(output Value, domain, operator string, inputs []Value, attributes []message) Value {
	var node message
	for _, input := range inputs {
		node = node.text(nodeInput, input.name)
	}
	node = node.text(nodeOutput, output.name).text(nodeOperator, operator)
	for _, attribute := range attributes {
		node = node.bytes(nodeAttribute, attribute)
	}
	if domain != "" {
		node = node.text(nodeDomain, domain)
	}
	g.nodes = g.nodes.bytes(graphNode, node)
	return output
}

func (g *Graph) constant(tensor message) Value {
	v := g.newValue()
	g.constants = g.constants.bytes(graphInitializer, tensor.text(tensorName, v.name))
	return v
}

// Scalar is a double.
func (g *Graph) Scalar(x float64) Value {
	v, known := g.scalars[math.Float64bits(x)]
	if !known {
		if g.scalars == nil {
			g.scalars = map[uint64]Value{}
		}
		v = g.constant(numberTensor(Double, []float64{x}))
		g.scalars[math.Float64bits(x)] = v
	}
	return v
}

// Doubles is a vector.
func (g *Graph) Doubles(values []float64) Value {
	return g.constant(numberTensor(Double, values, len(values)))
}

// Matrix takes the values row by row.
func (g *Graph) Matrix(values []float64, columns int) Value {
	return g.constant(numberTensor(Double, values, len(values)/columns, columns))
}

// Floats is a tensor of doubles that takes only four bytes for each in the file.
func (g *Graph) Floats(values []float32, shape ...int) Value {
	return g.constant(numberTensor(Float, values, shape...)).Cast(Double)
}

// Ints is a vector.
func (g *Graph) Ints(values ...int64) Value {
	return g.constant(numberTensor(Int64, values, len(values)))
}

// Strings is a vector.
func (g *Graph) Strings(values []string) Value {
	tensor := tensorHead(String, len(values))
	for _, value := range values {
		tensor = tensor.text(tensorStrings, value)
	}
	return g.constant(tensor)
}

// Write names the producer both as such and as the graph.
func (g *Graph) Write(w io.Writer, producer string) error {
	head := message{}.int(modelIRVersion, irVersion).text(modelProducer, producer).
		bytes(modelOpset, message{}.text(opsetDomain, "").int(opsetNumber, opsetVersion)).
		bytes(modelOpset, message{}.text(opsetDomain, mlDomain).int(opsetNumber, mlVersion))
	head = append(head, g.metadata...)
	parts, size := []message{g.nodes, message{}.text(graphName, producer), g.constants, g.inputs, g.outputs}, 0
	for _, part := range parts {
		size += len(part)
	}
	if head = head.open(modelGraph, size); len(head)+size > math.MaxInt32 {
		return errors.New("it would pass 2 GiB, the most that an ONNX file can hold")
	}
	for _, part := range append([]message{head}, parts...) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
