package nodetest

// A Behaviour is a way to answer train.
type Behaviour string

// The behaviours. Those that corrupt a delta leave a failure as it is.
const (
	Correct       Behaviour = "correct"
	Frozen        Behaviour = "frozen"         // no answer, and none to any call until Thaw
	Silent        Behaviour = "silent"         // no answer to this call; other connections are served
	HangUp        Behaviour = "hang-up"        // the connection closes before the answer
	CutOff        Behaviour = "cut-off"        // it closes after half of the answer
	Stalled       Behaviour = "stalled"        // half of the answer, then silence
	Garbage       Behaviour = "garbage"        // bytes that are not Thrift
	MissingResult Behaviour = "missing-result" // a reply without a value
	WrongShape    Behaviour = "wrong-shape"    // V lacks a row
	Ragged        Behaviour = "ragged"         // a number moves between two rows of W, so the count is right
	NaN           Behaviour = "nan"
	Inf           Behaviour = "inf"
	WrongNumbers  Behaviour = "wrong-numbers" // finite, and a millionth too large
	Zeros         Behaviour = "zeros"
	Huge          Behaviour = "huge"         // every number is 1e200
	Unsuccessful  Behaviour = "unsuccessful" // success=false with the weights echoed, as for a missing file
	Exception     Behaviour = "exception"    // INTERNAL_ERROR
)

// Always is a script with one behaviour.
func Always(b Behaviour) func(Call) Behaviour {
	return func(Call) Behaviour { return b }
}

// First is a script that goes through the behaviours once and is Correct afterwards.
func First(behaviours ...Behaviour) func(Call) Behaviour {
	return func(call Call) Behaviour {
		if call.Number < len(behaviours) {
			return behaviours[call.Number]
		}
		return Correct
	}
}
