// Package npz writes and reads the named arrays of a model file, in NumPy's .npz format.
package npz

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

// MaxBytes bounds a model's arrays, unpacked: 268 million weights.
const MaxBytes = 2 << 30

// A Writer keeps its first error for Close.
type Writer struct {
	zip *zip.Writer
	err error
}

// NewWriter starts an archive.
func NewWriter(w io.Writer) *Writer { return &Writer{zip: zip.NewWriter(w)} }

// Put stores an array uncompressed and with no date, as numpy.savez does. A slice may be empty.
func Put[T int64 | []byte | []int32 | []float32 | []float64 | *mat.Dense](archive *Writer, name string, value T) {
	if archive.err != nil {
		return
	}
	var encoded bytes.Buffer
	if archive.err = encodeArray(&encoded, reflect.ValueOf(value)); archive.err != nil {
		return
	}
	const firstDOSDate = 1<<5 | 1
	var entry io.Writer
	//nolint:staticcheck // Modified would add the local time zone to the bytes.
	if entry, archive.err = archive.zip.CreateHeader(&zip.FileHeader{Name: name + ".npy", ModifiedDate: firstDOSDate}); archive.err == nil {
		_, archive.err = encoded.WriteTo(entry)
	}
}

// encodeArray makes an empty array from one of one element, since npy gives it the shape of a scalar.
func encodeArray(encoded *bytes.Buffer, value reflect.Value) error {
	if value.Kind() != reflect.Slice || value.Len() > 0 {
		return npy.Write(encoded, value.Interface())
	}
	var one bytes.Buffer
	err := npy.Write(&one, reflect.MakeSlice(value.Type(), 1, 1).Interface())
	encoded.Write(bytes.Replace(bytes.TrimRight(one.Bytes(), "\x00"), []byte("(1,)"), []byte("(0,)"), 1))
	return err
}

// Close ends the archive.
func (a *Writer) Close() error { return errors.Join(a.err, a.zip.Close()) }

// Starts reports whether a file begins as an archive of arrays does, and not as a workbook, which is a zip archive too.
func Starts(file io.Reader) bool {
	const nameAt, nameLengthAt = 30, 26
	head, _ := io.ReadAll(io.LimitReader(file, 256)) // What cannot be read is no archive.
	if len(head) < nameAt || !bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return false
	}
	return bytes.HasSuffix(head[:min(len(head), nameAt+int(binary.LittleEndian.Uint16(head[nameLengthAt:])))], []byte(".npy"))
}

// A Reader trusts nothing in its archive.
type Reader struct {
	zip *zip.Reader
}

// NewReader refuses an archive that unpacks to more than [MaxBytes].
func NewReader(file []byte) (*Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, errors.New("it is not a whole .npz archive")
	}
	var total float64
	for _, entry := range archive.File {
		total += float64(entry.UncompressedSize64)
	}
	if total > MaxBytes {
		return nil, fmt.Errorf("it unpacks to more than %d GiB", MaxBytes>>30)
	}
	return &Reader{archive}, nil
}

// An Element is what an array may hold.
type Element interface {
	int64 | int32 | byte | float64 | float32
}

// Get reads a whole entry before it decodes any, so that the archive's checksum is verified.
func Get[T Element](archive *Reader, name string) (values []T, shape []int, err error) {
	entry, err := archive.zip.Open(name + ".npy")
	if err != nil {
		return nil, nil, fmt.Errorf("it has no array %q, so gaggle did not write it", name)
	}
	defer entry.Close()
	encoded, err := io.ReadAll(entry)
	if err == nil {
		values, shape, err = decodeArray[T](encoded)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("its array %q is damaged: %w", name, err)
	}
	return values, shape, nil
}

// decodeArray checks the sizes that npy would allocate on trust.
func decodeArray[T Element](encoded []byte) (values []T, shape []int, err error) {
	defer func() {
		if recover() != nil { // npy slices a malformed header without looking.
			err = errors.New("its header is malformed")
		}
	}()
	const versionAt, lengthAt = 6, 8
	if encoded[versionAt] > 1 && int64(binary.LittleEndian.Uint32(encoded[lengthAt:])) > int64(len(encoded)) {
		return nil, nil, io.ErrUnexpectedEOF
	}
	rest := bytes.NewReader(encoded)
	array, err := npy.NewReader(rest)
	if err != nil {
		return nil, nil, err
	}
	described := array.Header.Descr
	element := reflect.TypeFor[T]()
	if npy.TypeFrom(described.Type) != element || described.Type[0] == '>' || described.Fortran {
		return nil, nil, fmt.Errorf("it is not little-endian %s in row-major order", element)
	}
	count := 1.0
	for _, length := range described.Shape {
		count *= float64(max(length, 0))
	}
	if count*float64(element.Size()) != float64(rest.Len()) {
		return nil, nil, errors.New("its size does not match its shape")
	}
	values = make([]T, int(count))
	return values, described.Shape, binary.Read(rest, binary.LittleEndian, values)
}

// Matrix reads finite weights of so many rows.
func (a *Reader) Matrix(name string, rows int) (values []float64, columns int, err error) {
	values, shape, err := Get[float64](a, name)
	switch {
	case err != nil:
		return nil, 0, err
	case len(shape) != 2 || shape[0] != rows || len(values) == 0:
		return nil, 0, fmt.Errorf("its array %q has the shape %v where %d rows are needed", name, shape, rows)
	case slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }):
		return nil, 0, fmt.Errorf("its array %q holds NaN or infinity", name)
	}
	return values, shape[1], nil
}
