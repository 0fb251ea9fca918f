package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// FieldOrder says which of V and W comes first in the other end's `weights` struct.
type FieldOrder int

// The field orders. OrderVW is that of thrift/coordinator_node.thrift.
const (
	OrderUnknown FieldOrder = iota
	OrderVW
	OrderWV
)

// ParseFieldOrder reads "vw" or "wv". "auto" and "" give OrderUnknown.
func ParseFieldOrder(text string) (FieldOrder, error) {
	switch strings.ToLower(text) {
	case "", "auto":
		return OrderUnknown, nil
	case "vw":
		return OrderVW, nil
	case "wv":
		return OrderWV, nil
	}
	return OrderUnknown, fmt.Errorf("the field order is %q, not vw, wv or auto", text)
}

func (o FieldOrder) String() string {
	switch o {
	case OrderVW:
		return "vw"
	case OrderWV:
		return "wv"
	}
	return "unknown"
}

// Rows views a row-major matrix as the lists that travel. It shares flat's memory.
func Rows(flat []float64, cols int) [][]float64 {
	if cols <= 0 {
		return nil
	}
	return slices.AppendSeq(make([][]float64, 0, len(flat)/cols), slices.Chunk(flat, cols))
}

// Shape measures a matrix, and refuses one that is empty or ragged.
func Shape(matrix [][]float64) (rows, cols int, err error) {
	if len(matrix) == 0 || len(matrix[0]) == 0 {
		return 0, 0, errors.New("the matrix is empty")
	}
	cols = len(matrix[0])
	for i, row := range matrix {
		if len(row) != cols {
			return 0, 0, fmt.Errorf("the matrix is ragged: row %d has %d values and row 0 has %d", i, len(row), cols)
		}
	}
	return len(matrix), cols, nil
}
