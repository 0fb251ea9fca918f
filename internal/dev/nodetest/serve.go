package nodetest

import (
	"bytes"
	"errors"
	"io"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/gen-go/compute_node"
)

// A request is one message from a caller.
type request struct {
	method   string
	sequence int32
	train    compute_node.ComputeTrainArgs
}

// serve has its own message loop, because a generated processor cannot answer wrongly.
func (n *Node) serve(conn net.Conn) {
	in := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(conn), &thrift.TConfiguration{TBinaryStrictRead: new(true)})
	for {
		r, err := n.read(in)
		if err != nil {
			return
		}
		answer, behaviour := n.answer(r)
		if !n.await(n.stopped, func() bool { return !n.frozen }) {
			return
		}
		switch behaviour {
		case Silent, HangUp:
			answer = nil
		case CutOff, Stalled:
			answer = answer[:len(answer)/2]
		case Garbage:
			answer = bytes.Repeat([]byte("not Thrift at all\n"), 8)
		}
		if _, err := conn.Write(answer); err != nil || behaviour == HangUp || behaviour == CutOff {
			return
		}
		if behaviour == Silent || behaviour == Stalled {
			_, _ = io.Copy(io.Discard, conn) // It returns when the caller gives up.
			return
		}
	}
}

func (n *Node) read(in thrift.TProtocol) (r request, err error) {
	if r.method, _, r.sequence, err = in.ReadMessageBegin(n.stopped); err != nil {
		return r, err
	}
	if r.method == "train" {
		return r, r.train.Read(n.stopped, in)
	}
	// Python drops the connection on the binary arguments of a method that it does not know.
	_, field, _, err := in.ReadFieldBegin(n.stopped)
	if err == nil && field != thrift.STOP {
		n.count(r.method)
		err = errors.New("unexpected arguments")
	}
	return r, err
}

func (n *Node) count(method string) { n.update(func() { n.calls[method]++ }) }

func (n *Node) answer(r request) ([]byte, Behaviour) {
	if r.method == "train" {
		return n.answerTrain(r)
	}
	n.count(r.method)
	switch r.method {
	case "ping":
		return n.encode(r, &compute_node.ComputePingResult{Success: new(true)}), Correct
	case "receive_task":
		n.update(func() { n.laden = n.config.Refuse })
		return n.encode(r, &compute_node.ComputeReceiveTaskResult{Success: new(!n.config.Refuse)}), Correct
	}
	return n.encode(r, thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, "Unknown function "+r.method)), Correct
}

func (n *Node) answerTrain(r request) ([]byte, Behaviour) {
	call := Call{Path: r.train.FileName, Epochs: int(r.train.Epochs)}
	n.update(func() {
		call.Number, call.Laden, n.laden = len(n.trains), n.laden, false
		n.trains = append(n.trains, call)
		n.calls[r.method]++
	})
	behaviour := Correct
	if n.config.Script != nil {
		behaviour = n.config.Script(call)
	}
	if behaviour == Frozen {
		n.Freeze()
	}
	delay := n.config.Slowness
	if call.Laden {
		delay += n.config.LoadDelay
	}
	select {
	case <-time.After(delay):
	case <-n.stopped.Done():
	}

	reply, err := n.train(&r.train, behaviour)
	if err != nil {
		return n.encode(r, thrift.NewTApplicationException(thrift.INTERNAL_ERROR, "Internal error")), behaviour
	}
	return n.encode(r, &compute_node.ComputeTrainResult{Success: reply}), behaviour
}

func (n *Node) encode(r request, body thrift.TStruct) []byte {
	kind := thrift.REPLY
	if _, failed := body.(error); failed {
		kind = thrift.EXCEPTION
	}
	buffer := thrift.NewTMemoryBuffer()
	out := thrift.NewTBinaryProtocolConf(buffer, nil)
	if err := errors.Join(out.WriteMessageBegin(n.stopped, r.method, kind, r.sequence), body.Write(n.stopped, out)); err != nil {
		n.t.Errorf("encoding the answer to %s: %v", r.method, err)
	}
	return buffer.Bytes()
}
