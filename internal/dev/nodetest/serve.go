package nodetest

import (
	"bytes"
	"errors"
	"io"
	"net"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gaggle/gaggle/gen-go/compute_node"
	"github.com/gaggle/gaggle/internal/base/pause"
)

// A request is one message from a caller.
type request struct {
	method   string
	sequence int32
	train    compute_node.ComputeTrainArgs
}

// serve has its own message loop, because a generated processor cannot answer wrongly.
func (f *Fake) serve(conn net.Conn) {
	in := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(conn), &thrift.TConfiguration{TBinaryStrictRead: new(true)})
	for {
		r, err := f.read(in)
		if err != nil {
			return
		}
		answer, behaviour := f.answer(r)
		if !f.await(f.stopped, func() bool { return !f.frozen }) {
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

func (f *Fake) read(in thrift.TProtocol) (r request, err error) {
	if r.method, _, r.sequence, err = in.ReadMessageBegin(f.stopped); err != nil {
		return r, err
	}
	if r.method == "train" {
		return r, r.train.Read(f.stopped, in)
	}
	// Python drops the connection on the binary arguments of a method that it does not know.
	_, field, _, err := in.ReadFieldBegin(f.stopped)
	if err == nil && field != thrift.STOP {
		f.count(r.method)
		err = errors.New("unexpected arguments")
	}
	return r, err
}

func (f *Fake) count(method string) { f.update(func() { f.calls[method]++ }) }

func (f *Fake) answer(r request) ([]byte, Behaviour) {
	if r.method == "train" {
		return f.answerTrain(r)
	}
	f.count(r.method)
	switch r.method {
	case "ping":
		return f.encode(r, &compute_node.ComputePingResult{Success: new(true)}), Correct
	case "receive_task":
		f.update(func() { f.laden = f.config.Refuse })
		return f.encode(r, &compute_node.ComputeReceiveTaskResult{Success: new(!f.config.Refuse)}), Correct
	}
	return f.encode(r, thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, "Unknown function "+r.method)), Correct
}

func (f *Fake) answerTrain(r request) ([]byte, Behaviour) {
	call := Call{Path: r.train.FileName, Epochs: int(r.train.Epochs)}
	f.update(func() {
		call.Number, call.Laden, f.laden = len(f.trains), f.laden, false
		f.trains = append(f.trains, call)
		f.calls[r.method]++
	})
	behaviour := Correct
	if f.config.Script != nil {
		behaviour = f.config.Script(call)
	}
	if behaviour == Frozen {
		f.Freeze()
	}
	delay := f.config.Slowness
	if call.Laden {
		delay += f.config.LoadDelay
	}
	_ = pause.For(f.stopped, delay) // A stopped node only sleeps less.

	reply, err := f.train(&r.train, behaviour)
	if err != nil {
		return f.encode(r, thrift.NewTApplicationException(thrift.INTERNAL_ERROR, "Internal error")), behaviour
	}
	return f.encode(r, &compute_node.ComputeTrainResult{Success: reply}), behaviour
}

func (f *Fake) encode(r request, body thrift.TStruct) []byte {
	kind := thrift.REPLY
	if _, failed := body.(error); failed {
		kind = thrift.EXCEPTION
	}
	buffer := thrift.NewTMemoryBuffer()
	out := thrift.NewTBinaryProtocolConf(buffer, nil)
	if err := errors.Join(out.WriteMessageBegin(f.stopped, r.method, kind, r.sequence), body.Write(f.stopped, out)); err != nil {
		f.t.Errorf("encoding the answer to %s: %v", r.method, err)
	}
	return buffer.Bytes()
}
