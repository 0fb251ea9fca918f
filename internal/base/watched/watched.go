// Package watched tells a stream's own failure from that of whatever consumes it:
// a broken connection from a bad table or a full disk.
package watched

import "io"

// A Reader keeps in Err the last failure of the reader that it wraps.
type Reader struct {
	io.Reader
	Err error
}

func (r *Reader) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	if err != nil && err != io.EOF {
		r.Err = err
	}
	return n, err
}
