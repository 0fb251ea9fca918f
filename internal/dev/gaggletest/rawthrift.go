package gaggletest

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/stretchr/testify/require"
)

// Raw builds a Thrift message byte by byte, as no client would.
type Raw []byte

// RawCall starts a call with sequence id 0.
func RawCall(method string) Raw { return Raw{0x80, 1, 0, byte(thrift.CALL)}.Text(method).I32(0) }

// Bytes appends b as it is.
func (r Raw) Bytes(b ...byte) Raw { return append(slices.Clip(r), b...) }

// I32 appends a number or a size.
func (r Raw) I32(v int32) Raw { return binary.BigEndian.AppendUint32(slices.Clip(r), uint32(v)) }

// Double appends a number.
func (r Raw) Double(v float64) Raw {
	return binary.BigEndian.AppendUint64(slices.Clip(r), math.Float64bits(v))
}

// Text appends a string with its length.
func (r Raw) Text(s string) Raw { return r.I32(int32(len(s))).Bytes([]byte(s)...) }

// Field starts a field.
func (r Raw) Field(t thrift.TType, id byte) Raw { return r.Bytes(byte(t), 0, id) }

// List starts a list.
func (r Raw) List(item thrift.TType, size int32) Raw { return r.Bytes(byte(item)).I32(size) }

// Stop ends a struct.
func (r Raw) Stop() Raw { return r.Bytes(thrift.STOP) }

// A BadMessage is one that either server must refuse at once, by closing the
// connection and logging a line that holds Cause.
type BadMessage struct {
	Name, Cause string
	Bytes       Raw
}

// BadMessages returns what a port may be sent in place of a well-formed call.
func BadMessages() []BadMessage {
	ping, train := RawCall("ping"), RawCall("train")
	matrix := train.Field(thrift.STRUCT, 1).Field(thrift.LIST, 1)
	const tooLarge = "--max-message-size"
	return []BadMessage{
		{"two billion rows", tooLarge, matrix.List(thrift.LIST, math.MaxInt32)},
		{"a hundred million rows", tooLarge, matrix.List(thrift.LIST, 100_000_000)},
		{"five million empty rows", tooLarge, matrix.List(thrift.LIST, 5_000_000)},
		{"two billion columns", tooLarge, matrix.List(thrift.LIST, 1).List(thrift.DOUBLE, math.MaxInt32)},
		{"a negative size", "size of -1", matrix.List(thrift.LIST, -1)},
		{"a huge string", tooLarge, train.Field(thrift.STRING, 2).I32(math.MaxInt32)},
		{"a huge map", tooLarge, ping.Field(thrift.MAP, 9).Bytes(thrift.STRING, thrift.STRUCT).I32(math.MaxInt32)},
		{"a huge method name", "method name", Raw{0x80, 1, 0, 1}.I32(1 << 30)},
		{"nested structs", "nests deeper", ping.Bytes(bytes.Repeat(Raw{}.Field(thrift.STRUCT, 9), 100)...)},
		{"nested lists", "nests deeper", ping.Field(thrift.LIST, 9).Bytes(bytes.Repeat(Raw{}.List(thrift.LIST, 1), 100)...)},
		{"an unknown type", "unknown type 99", ping.Field(99, 1)},
		{"items without a size", "unknown type 1", ping.Field(thrift.LIST, 1).List(thrift.VOID, math.MaxInt32)},
		{"a reply", "not a call", Raw{0x80, 1, 0, byte(thrift.REPLY)}.Text("ping").I32(0).Stop()},
		{"another version", "protocol version", Raw{0x80, 2, 0, 1}.Text("ping")},
		{"a framed client", "framed", Raw{}.Text(string(ping.Stop()))},
		{"a non-strict client", "non-strict", Raw{}.Text("ping").Bytes(1).I32(0).Stop()},
		{"a compact client", "compact", Raw{0x82, 0x21, 0, 4}.Bytes([]byte("ping")...).Stop()},
		{"an HTTP client", "HTTP", Raw("GET / HTTP/1.1\r\nHost: node\r\n\r\n")},
		{"a TLS client", "speaks TLS", Raw{0x16, 3, 1, 0, 200, 1}},
	}
}

// An Exchange is a call and its reply as the Python library writes them.
type Exchange struct {
	Method      string
	Call, Reply []byte
}

// Exchanges returns the reference messages of the service "compute" or "coordinator".
func Exchanges(t testing.TB, service string) []Exchange {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root(), "testdata", "vectors", "messages.json"))
	require.NoError(t, err)
	var vectors []struct{ Service, Method, Call, Reply string }
	require.NoError(t, json.Unmarshal(text, &vectors))
	var exchanges []Exchange
	for _, vector := range vectors {
		if vector.Service == service {
			call, err := hex.DecodeString(vector.Call)
			require.NoError(t, err)
			reply, err := hex.DecodeString(vector.Reply)
			require.NoError(t, err)
			exchanges = append(exchanges, Exchange{vector.Method, call, reply})
		}
	}
	require.NotEmpty(t, exchanges)
	return exchanges
}
