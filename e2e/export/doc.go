// Package export checks that every way of applying a model gives the same predictions, and
// above all that onnxruntime does with an exported one.
//
// $ONNX_PYTHON is an interpreter with onnx and onnxruntime. The tag "tables" adds the public tables.
package export
