package reader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/data/text"
)

// A Source is the bytes of a file.
type Source struct {
	io.Reader
	// Whole, if set, has the same bytes in any order. Without it, a format that is
	// read from its end is first copied into memory.
	Whole Sized
	// Name stands for the file in messages.
	Name string
	// MaxBytes bounds its unpacked size; 0 is no bound.
	MaxBytes int64
	// Sheet is a workbook's sheet, by name or by position from 1; "" is the first that holds a table.
	Sheet string
	// Encoding is the user's word on this file, which outranks that of the hints.
	Encoding string

	// Further is the number of files that continue this one's table, and OpenFurther opens one
	// of them. It is called in order, when the file before is no longer needed.
	Further     int
	OpenFurther func(index int) (Source, error)
	// Select, if set, is shown the table before its first row, and chooses the columns that are read.
	Select func(Rows) (Selection, error)
}

// Sized is what [bytes.Reader] and [io.SectionReader] offer.
type Sized interface {
	io.ReaderAt
	Size() int64
}

// SourceOf names a reader. One that is a Source already keeps its other fields,
// which is how they pass through functions that take any reader.
func SourceOf(r io.Reader, name string) Source {
	source, ok := r.(Source)
	if !ok {
		if file, ok := r.(*os.File); ok {
			r = confine.SteadyIfRegular(file)
		}
		source.Reader = r
		if file, ok := r.(*confine.File); ok {
			source.Whole = file.Rest()
		}
	}
	source.Name = name
	return source
}

// peek returns the first bytes, and leaves them to be read again.
func (s *Source) peek(length int64) (string, error) {
	head, err := io.ReadAll(io.LimitReader(s.Reader, length))
	if int64(len(head)) < length {
		s.Reader = bytes.NewReader(head) // A terminal would wait again after its end.
	} else {
		s.Reader = io.MultiReader(bytes.NewReader(head), s.Reader)
	}
	return string(head), err
}

// A packedFile is a compressed file that is read in any order, with what it may still unpack to.
type packedFile struct {
	Sized
	ctx          context.Context
	name, format string
	bytes, cells int64
	// over is the cause when either runs out.
	over error
	// readErr is a fault that is not the contents', whatever a library makes of it.
	readErr error
}

// Real tables unpack to between one and thirty times their size, and a cell of CSV takes two bytes or more.
const (
	maxExpansion = 100
	freeBytes    = 32 << 20
	bytesPerCell = 2
)

func openPacked(ctx context.Context, source Source, format string) (*packedFile, error) {
	most := cmp.Or(source.MaxBytes, confine.DefaultMaxFileBytes)
	over := fmt.Errorf("it holds more than the limit of %d bytes", most)
	if source.Whole == nil {
		all, err := io.ReadAll(io.LimitReader(source, most+1))
		if err == nil && int64(len(all)) > most {
			err = over
		}
		if err != nil {
			return nil, confine.PathError(source.Name, err)
		}
		source.Whole = bytes.NewReader(all)
	}
	f := &packedFile{Sized: source.Whole, ctx: ctx, name: source.Name, format: format, bytes: most, over: over}
	if expanded := freeBytes + maxExpansion*f.Size(); expanded < most || source.MaxBytes == 0 {
		f.bytes, f.over = expanded, fmt.Errorf("it unpacks to over %d times its size; if that is meant, save it as CSV", maxExpansion)
	}
	f.cells = f.bytes / bytesPerCell
	return f, nil
}

func (f *packedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 || offset > f.Size() {
		return 0, io.EOF
	}
	if err = f.ctx.Err(); err == nil {
		n, err = f.Sized.ReadAt(p, offset)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		f.readErr = err
	}
	return n, err
}

// spend counts bytes and cells against the limits, before their memory is taken.
func (f *packedFile) spend(bytes, cells int64) error {
	if bytes < 0 || bytes > f.bytes || cells < 0 || cells > f.cells {
		return refusal{f.over}
	}
	f.bytes, f.cells = f.bytes-bytes, f.cells-cells
	return nil
}

// A refusal is a cause that is told as it is. Any other is taken for damage.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// guard runs a step of the reading, and gives its error the form that users see. The libraries
// index by what a file claims, so a panic is one more sign of damage.
func (f *packedFile) guard(step func() error) error {
	err := func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%v", cause)
			}
		}()
		return step()
	}()
	if err == nil {
		return nil
	}
	if f.readErr != nil {
		return f.readErr
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.error
	}
	return fmt.Errorf("the %s is damaged or cut short (%s); copy or save it again", f.format, text.Quote(err.Error()))
}
