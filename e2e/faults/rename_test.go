//go:build unix

package faults

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/coordinator"
	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// names stands in for DNS in this process.
var names nameServer

// A nameServer gives every name the address 127.0.0.host.
type nameServer struct{ host atomic.Uint32 }

func (s *nameServer) dial(context.Context, string, string) (net.Conn, error) {
	resolver, conn := net.Pipe()
	go func() {
		defer conn.Close()
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(conn, query); err == nil {
			reply := s.answer(query)
			_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...)) // The lookup reports a failure.
		}
	}()
	return resolver, nil
}

// answer follows RFC 1035: a header, the question, and a record if the question is for IPv4.
func (s *nameServer) answer(query []byte) []byte {
	const header, typeA = 12, 1
	nameEnd := header + slices.Index(query[header:], 0) + 1
	id, question := query[:2], query[header:nameEnd+4]
	if binary.BigEndian.Uint16(query[nameEnd:]) != typeA {
		return slices.Concat(id, []byte{0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, question)
	}
	record := []byte{0xc0, header, 0, typeA, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, byte(s.host.Load())}
	return slices.Concat(id, []byte{0x85, 0x80, 0, 1, 0, 1, 0, 0, 0, 0}, question, record)
}

// The coordinator runs in the test's process, the only one whose DNS a test can change.
func TestANodeRestartsAtAnotherAddressUnderItsName(t *testing.T) {
	s := newSite(t)
	port := rig.Port(t)
	second, err := net.Listen("tcp", "127.0.0.2:"+port)
	if err != nil {
		t.Skip("this machine has only one loopback address")
	}
	require.NoError(t, second.Close())
	number, err := strconv.Atoi(port)
	require.NoError(t, err)
	node := s.Node(port, "0")
	names.host.Store(1)

	cluster := coordinator.New(coordinator.Config{})
	defer cluster.Close()
	result, err := cluster.Train(t.Context(), coordinator.Job{
		Params: params.Params{Data: s.Path("small"), Rounds: new(rounds)},
		Nodes:  []dataset.Node{{Host: "node.test", Port: number}},
		Progress: func(at coordinator.Progress) {
			if at.Round == 2 {
				node.Kill()
				node = s.Node(port, "0", "--bind", "127.0.0.2")
				names.host.Store(2)
			}
		},
	})
	require.NoError(t, err)
	require.Equal(t, s.train().Result().Errors, result.Errors)
	node.AwaitCount(rig.Trained, (rounds-2)*shards)
}
