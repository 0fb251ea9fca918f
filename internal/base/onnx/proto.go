package onnx

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of onnx.proto that are written, a line for each message.
const (
	modelIRVersion, modelProducer, modelGraph, modelOpset, modelMetadata = 1, 2, 7, 8, 14
	opsetDomain, opsetNumber                                             = 1, 2
	entryKey, entryValue                                                 = 1, 2
	graphNode, graphName, graphInitializer, graphInput, graphOutput      = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeOperator, nodeAttribute, nodeDomain       = 1, 2, 4, 5, 7
	tensorDims, tensorType, tensorStrings, tensorName, tensorRaw         = 1, 2, 6, 8, 9
	infoName, infoType                                                   = 1, 2
	typeTensor                                                           = 1
	tensorTypeElement, tensorTypeShape                                   = 1, 2
	shapeDimension                                                       = 1
	dimensionValue, dimensionName                                        = 1, 2

	attributeName, attributeType                     = 1, 20
	attributeInt, attributeString, attributeTensor   = 3, 4, 5
	attributeFloats, attributeInts, attributeStrings = 7, 8, 9
)

// The values of attributeType.
const holdsInt, holdsString, holdsTensor, holdsFloats, holdsInts, holdsStrings = 2, 3, 4, 6, 7, 8

// A message is encoded fields. Each method appends one.
type message []byte

func (m message) int(field protowire.Number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// open starts a field whose bytes are to follow.
func (m message) open(field protowire.Number, size int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.BytesType), uint64(size))
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return append(m.open(field, len(value)), value...)
}

func (m message) text(field protowire.Number, value string) message {
	return append(m.open(field, len(value)), value...)
}

type number interface{ float32 | float64 | int64 }

func littleEndian[T number](values []T) []byte {
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // It fails only for types without a fixed size.
	return raw
}

func tensorHead(element Type, shape ...int) (tensor message) {
	for _, length := range shape {
		tensor = tensor.int(tensorDims, int64(length))
	}
	return tensor.int(tensorType, int64(element))
}

func numberTensor[T number](element Type, values []T, shape ...int) message {
	return tensorHead(element, shape...).bytes(tensorRaw, littleEndian(values))
}

func valueInfo(name string, element Type, widths ...int) message {
	shape := message{}.bytes(shapeDimension, message{}.text(dimensionName, "rows"))
	for _, width := range widths {
		shape = shape.bytes(shapeDimension, message{}.int(dimensionValue, int64(width)))
	}
	tensor := message{}.int(tensorTypeElement, int64(element)).bytes(tensorTypeShape, shape)
	return message{}.text(infoName, name).bytes(infoType, message{}.bytes(typeTensor, tensor))
}

func attribute(name string, holds int64) message {
	return message{}.text(attributeName, name).int(attributeType, holds)
}

func intAttribute(name string, value int64) message {
	return attribute(name, holdsInt).int(attributeInt, value)
}

// intsAttribute packs the values, which halves the size of small ones. Every reader of protobuf takes both forms.
func intsAttribute[T int32 | int64](name string, values ...T) message {
	var packed []byte
	for _, value := range values {
		packed = protowire.AppendVarint(packed, uint64(value))
	}
	return attribute(name, holdsInts).bytes(attributeInts, packed)
}

func floatsAttribute(name string, values []float32) message {
	return attribute(name, holdsFloats).bytes(attributeFloats, littleEndian(values))
}

func doublesAttribute(name string, values []float64) message {
	return attribute(name, holdsTensor).bytes(attributeTensor, numberTensor(Double, values, len(values)))
}

func stringsAttribute(name string, values []string) message {
	m := attribute(name, holdsStrings)
	for _, value := range values {
		m = m.text(attributeStrings, value)
	}
	return m
}
