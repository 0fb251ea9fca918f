// Package link is the connection between a coordinator and a site, and the messages that cross it.
//
// The site dials, and the coordinator then makes the calls of thrift/site.thrift, each on a stream of
// its own. A [Reply] and the answers of the families' tasks are all that a site sends about its rows.
package link

import (
	"bytes"
	"encoding/gob"

	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/learn/explain"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/ml"
)

// A Description is what a site says of itself.
type Description struct {
	ID string
	// Instance tells a process that dials again from another with the same id.
	Instance string
	Version  string
	Threads  int
	Tables   []Table
}

// A Table is one that a site offers, with the columns that it had when the site dialled.
type Table struct {
	Name    string
	Columns []string
}

// A Request has one field set. The names of the fields, here and in the types within, are part of the protocol.
type Request struct {
	Offer    *OfferRequest
	Question *table.Question
	Open     *Open
	Measure  *Measure
}

// An OfferRequest asks for the columns, as they are named in a job's encoding.
type OfferRequest struct{ Encoding string }

// Open has the site make the blocks of its training and its validation rows.
type Open struct {
	// Rows is the number by which later calls of the job name them. One that is open already gets its first answer again.
	Rows  int32
	Model ml.Kind
	Plan  table.Plan
	// Watched, if it is above 0, takes so many of the training rows for validation.
	Watched int
}

// Measure applies the model that comes with the call.
type Measure struct {
	// Rows names opened rows, whose validation rows are taken, or with Sample some of the training rows.
	Rows   int32
	Sample bool
	// Scan, if set, takes the whole table instead.
	Scan *Scan
	// Explain, if set, asks for more than the sums.
	Explain *explain.Request
	// Brief leaves out what one round's score does not need.
	Brief bool
}

// Scan reads a table as 'gaggle eval' does.
type Scan struct {
	Encoding  string
	KeepGoing bool
	Threshold *predict.Threshold
}

// A Reply has the fields for its request.
type Reply struct {
	Offer  table.Offer
	Answer table.Answer
	Opened Opened
	// Binned has only its sums unless the request was to explain.
	Binned  explain.Binned
	Scanned Scanned
	// GiveAway is what [table.Schema.GiveAway] finds in a sample.
	GiveAway string
}

// Opened describes the blocks that a site has made.
type Opened struct {
	// Fingerprint is that of a [table.Answer].
	Fingerprint                  uint64
	TrainingRows, ValidationRows int
	ClassRows                    []int
	Sums                         family.ShardSums
}

// Scanned describes the rows of a [Scan].
type Scanned struct {
	// Fingerprint is a hash of all rows, as the model has read them.
	Fingerprint uint64
	// Remarks quote nothing but the names of columns.
	Remarks predict.Remarks
}

// Encode gives a message its binary form.
func Encode[T Description | Request | Reply](message *T) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(message)
	return encoded.Bytes(), err
}

// Decode is the inverse of [Encode].
func Decode[T Description | Request | Reply](encoded []byte) (*T, error) {
	message := new(T)
	return message, gob.NewDecoder(bytes.NewReader(encoded)).Decode(message)
}

// Limits allow for a model of so many weights, which travels with 8 bytes for each.
func Limits(weights int) wire.Limits {
	limits := wire.Limits{Weights: weights, MessageTimeout: stallTimeout}.OrDefaults()
	limits.MessageBytes = max(limits.MessageBytes, 16*int64(limits.Weights))
	return limits.OrDefaults()
}
