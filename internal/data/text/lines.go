package text

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
)

// MaxLineBytes bounds a line, and a row whose quoted cells span lines.
const MaxLineBytes = 4 << 20

const (
	firstBuffer = 4 << 10 // a folder can hold thousands of tiny files
	usualBuffer = 128 << 10
)

// Lines reads a file's lines in UTF-8, whatever its compression, encoding and line ends.
type Lines struct {
	Name string
	// Wrapping says why the bytes on disk are not the text itself; "" if they are.
	Wrapping string

	r      io.Reader
	err    error // io.EOF once r is used up
	buf    []byte
	at     place
	mark   place
	marked bool // buf keeps everything from mark on
	// What buf holds, found once a refill instead of once a line.
	hasCR, ascii bool
	nextLF       int // no line feed lies between at and this offset

	unicode   bool              // the first bytes have shown the encoding
	named     encoding.Encoding // the user's, or nil
	decodeAll bool              // named also holds for lines that would pass for UTF-8
	assumedOn int               // the first line that was taken for Windows-1252
}

type place struct{ offset, line int }

// NewLines reads r, which messages call name. maxBytes bounds its unpacked size; 0 is no bound.
func NewLines(ctx context.Context, r io.Reader, name string, maxBytes int64) (*Lines, error) {
	l := &Lines{Name: name, buf: make([]byte, 0, firstBuffer)}
	if err := l.unwrap(ctx, r, maxBytes); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return l, nil
}

// Line is the number of the line that Next last returned, from 1.
func (l *Lines) Line() int { return l.at.line }

// Err is why Next returned false, or nil at the end of the file.
func (l *Lines) Err() error {
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}

// Next returns a line without its end, valid until the next call.
func (l *Lines) Next() ([]byte, bool) {
	for {
		line, length := l.cut()
		if len(line) > MaxLineBytes {
			l.fail(ErrorAt(l.Name, l.at.line+1, "the line is longer than the limit of %d MiB", MaxLineBytes>>20))
			return nil, false
		}
		if length == 0 && l.err == nil {
			l.refill()
			continue
		}
		if length == 0 {
			if len(line) == 0 || l.Err() != nil {
				return nil, false
			}
			length = len(line)
		}
		l.at = place{l.at.offset + length, l.at.line + 1}
		if !l.ascii {
			line = l.decodeLine(line)
		}
		return line, true
	}
}

// cut finds the next line and its length with the line end, or 0 if no end is in sight.
func (l *Lines) cut() (line []byte, length int) {
	if l.nextLF = max(l.nextLF, l.at.offset); l.nextLF < len(l.buf) {
		if i := bytes.IndexByte(l.buf[l.nextLF:], '\n'); i >= 0 {
			l.nextLF += i
		} else {
			l.nextLF = len(l.buf)
		}
	}
	line = l.buf[l.at.offset:l.nextLF]
	hasLF := l.nextLF < len(l.buf)
	if l.hasCR {
		// A CR at the very end waits for the byte after it, which may be its LF.
		if i := bytes.IndexByte(line, '\r'); i == len(line)-1 && i >= 0 && hasLF {
			return line[:i], i + 2
		} else if i >= 0 && (i < len(line)-1 || l.err != nil) {
			return line[:i], i + 1
		}
	}
	if hasLF {
		return line, len(line) + 1
	}
	return line, 0
}

func (l *Lines) refill() {
	drop := l.at.offset
	if l.marked {
		drop = l.mark.offset
	}
	kept, size := l.buf[drop:], cap(l.buf)
	if len(kept) > size/2 || len(l.buf) == size && size < usualBuffer {
		size *= 2
	}
	if size > cap(l.buf) {
		l.buf = append(make([]byte, 0, size), kept...)
	} else if drop > 0 {
		l.buf = append(l.buf[:0], kept...)
	}
	l.at.offset, l.mark.offset, l.nextLF = l.at.offset-drop, 0, l.nextLF-drop
	if len(kept) < firstBuffer {
		l.hasCR, l.ascii = bytes.IndexByte(l.buf, '\r') >= 0, isASCII(l.buf)
	}

	n, err := l.r.Read(l.buf[len(kept):size])
	l.buf = l.buf[:len(kept)+n]
	fresh := l.buf[len(kept):]
	l.hasCR = l.hasCR || bytes.IndexByte(fresh, '\r') >= 0
	l.ascii = l.ascii && isASCII(fresh)
	if zero := bytes.IndexByte(fresh, 0); zero >= 0 {
		line := l.at.line + 1 + bytes.Count(l.buf[l.at.offset:len(kept)+zero], []byte{'\n'})
		l.fail(ErrorAt(l.Name, line, "it holds a zero byte, so the file is damaged or is not text"))
	} else if errors.Is(err, io.EOF) {
		l.err = io.EOF
	} else if err != nil {
		l.err = fmt.Errorf("%s: %w", l.Name, err)
	}
}

func (l *Lines) fail(err error) {
	l.err, l.buf, l.nextLF = err, l.buf[:l.at.offset], l.at.offset
}

// hold marks the present place, for rewind.
func (l *Lines) hold() { l.mark, l.marked = l.at, true }

// held is the number of bytes read since hold.
func (l *Lines) held() int { return l.at.offset - l.mark.offset }

// rewind goes back to the place that hold marked, and forgets it.
func (l *Lines) rewind() { l.at, l.nextLF, l.marked = l.mark, l.mark.offset, false }

func isASCII(b []byte) bool {
	var bits uint64
	for ; len(b) >= 8; b = b[8:] {
		bits |= binary.LittleEndian.Uint64(b)
	}
	for _, c := range b {
		bits |= uint64(c)
	}
	return bits&0x8080808080808080 == 0
}
