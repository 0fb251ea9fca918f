package wire

import (
	"errors"
	"fmt"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	// The IDL nests four deep: arguments, weights, matrix, row.
	maxDepth      = 16
	maxMethodName = 256
	// sliceHeader is what a list costs once decoded, even an empty one.
	sliceHeader = 24
	// tlsHandshake is the first byte that a TLS client sends.
	tlsHandshake = 0x16
)

// A header opens every message.
type header struct {
	method   string
	kind     thrift.TMessageType
	sequence int32
}

// scanHeader receives the start of a message that await has found.
func (in *inbox) scanHeader() (header, error) {
	if err := in.begin(); err != nil {
		return header{}, err
	}
	if first := in.chunks[0][0]; first != thrift.VERSION_1>>24 {
		return header{}, foreignProtocol(first)
	}
	version, err := in.number(4)
	if err != nil {
		return header{}, err
	}
	if uint32(version)&thrift.VERSION_MASK != thrift.VERSION_1 {
		return header{}, fmt.Errorf("the message has protocol version %#x, not Thrift's binary version 1", uint32(version)>>16)
	}
	length, err := in.number(4)
	if err != nil {
		return header{}, err
	}
	if length < 0 || length > maxMethodName {
		return header{}, fmt.Errorf("the message declares a method name of %d bytes", length)
	}
	if err := in.need(int64(length)); err != nil {
		return header{}, err
	}
	// The whole header lies in the first chunk.
	h := header{method: string(in.next(int(length))), kind: thrift.TMessageType(version & 0xff)}
	if h.sequence, err = in.number(4); err != nil {
		return header{}, err
	}
	return h, nil
}

// foreignProtocol guesses from a message's first byte what the other end speaks.
func foreignProtocol(first byte) error {
	const advice = "; use Thrift's strict binary protocol on a buffered transport"
	switch {
	case first == tlsHandshake:
		return errors.New("the other end speaks TLS and this end does not; give both or neither --tls")
	case first == thrift.COMPACT_PROTOCOL_ID:
		return errors.New("the other end speaks Thrift's compact protocol" + advice)
	case first <= 1:
		return errors.New("the other end seems to use a framed transport or the old, non-strict protocol" + advice)
	case 'A' <= first && first <= 'Z':
		return errors.New("the other end speaks HTTP or another text protocol" + advice)
	}
	return errors.New("the other end does not speak this protocol" + advice)
}

// scanBody receives the rest of the message and rewinds it.
func (in *inbox) scanBody() error {
	if err := in.scanValue(thrift.STRUCT, 0); err != nil {
		return err
	}
	if in.extra > freeBytes {
		// Reserved only now: a declared count must cost nothing until its items have come.
		if err := in.reserve(in.extra); err != nil {
			return err
		}
	}
	in.seal()
	return nil
}

// width returns the least size of a value of the type, and whether every such value has that size.
func width(t thrift.TType) (size int64, fixed bool, err error) {
	switch t {
	case thrift.BOOL, thrift.BYTE:
		return 1, true, nil
	case thrift.I16:
		return 2, true, nil
	case thrift.I32:
		return 4, true, nil
	case thrift.I64, thrift.DOUBLE:
		return 8, true, nil
	case thrift.UUID:
		return 16, true, nil
	case thrift.STRUCT:
		return 1, false, nil
	case thrift.STRING:
		return 4, false, nil
	case thrift.LIST, thrift.SET:
		return 5 + sliceHeader, false, nil
	case thrift.MAP:
		return 6, false, nil
	}
	return 0, false, fmt.Errorf("the message holds a value of unknown type %d", t)
}

func (in *inbox) scanValue(t thrift.TType, depth int) error {
	size, fixed, err := width(t)
	switch {
	case err != nil:
		return err
	case fixed:
		return in.skip(size)
	case depth > maxDepth:
		return fmt.Errorf("the message nests deeper than %d levels", maxDepth)
	case t == thrift.STRUCT:
		return in.scanFields(depth)
	case t == thrift.STRING:
		return in.scanItems(depth, thrift.BYTE)
	case t == thrift.MAP:
		types, err := in.number(2)
		if err != nil {
			return err
		}
		return in.scanItems(depth, thrift.TType(types>>8), thrift.TType(types))
	}
	in.extra += sliceHeader
	item, err := in.number(1)
	if err != nil {
		return err
	}
	return in.scanItems(depth, thrift.TType(item))
}

func (in *inbox) scanFields(depth int) error {
	for {
		t, err := in.number(1)
		if err != nil || t == thrift.STOP {
			return err
		}
		if err := in.skip(2); err != nil {
			return err
		}
		if err := in.scanValue(thrift.TType(t), depth+1); err != nil {
			return err
		}
	}
}

// scanItems receives a count and then so many items, each made of the given parts.
func (in *inbox) scanItems(depth int, parts ...thrift.TType) error {
	count, err := in.number(4)
	if err != nil {
		return err
	}
	if count < 0 {
		return fmt.Errorf("the message declares a size of %d", count)
	}
	least, allFixed := int64(0), true
	for _, part := range parts {
		size, fixed, err := width(part)
		if err != nil {
			return err
		}
		least, allFixed = least+size*int64(count), allFixed && fixed
	}
	if allFixed {
		return in.skip(least)
	}
	if err := in.allow(least); err != nil {
		return err
	}
	for range count {
		for _, part := range parts {
			if err := in.scanValue(part, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
