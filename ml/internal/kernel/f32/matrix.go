package f32

// Lanes is the multiple that column counts are padded to: one cache line.
const Lanes = 16

// Pad rounds n up to a multiple of Lanes.
func Pad(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// A Matrix is row-major: element (i, j) is Data[i*Stride+j].
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// Corner returns the first rows and columns of m, without copying them.
func (m Matrix) Corner(rows, cols int) Matrix { return Matrix{m.Data, rows, cols, m.Stride} }

// Plain returns m as a left factor.
func (m Matrix) Plain() Factor { return Factor{m.Data, m.Stride, 1} }

// Transposed returns the transpose of m as a left factor.
func (m Matrix) Transposed() Factor { return Factor{m.Data, 1, m.Stride} }

// A Factor is the left side of a product, which gives it its shape. Element
// (i, p) is data[i*rowStep+p*colStep]. Kernels read it one number at a time,
// so a transpose costs nothing.
type Factor struct {
	data             []float32
	rowStep, colStep int
}
