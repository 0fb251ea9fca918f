package coordinator

import (
	"github.com/gaggle/gaggle/internal/cluster/wire"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/ml"
)

// Other programs reach the types in this package's signatures through these names.
type (
	// Params describes a job. A zero or nil field asks for the default, and Set reads any parameter from text.
	Params = params.Params
	// ParamError names the parameter at fault.
	ParamError = param.Error
	// Dialer says how nodes are reached.
	Dialer = wire.Dialer
	// Limits bounds messages and models.
	Limits = wire.Limits
	// FieldOrder is how a node lays out V and W.
	FieldOrder = wire.FieldOrder
)

// exported gives the learner of a family that package ml knows too, or else nil.
func exported(learner family.Learner) ml.Learner {
	if known, ok := learner.(interface{ Exported() ml.Learner }); ok {
		return known.Exported()
	}
	return nil
}
