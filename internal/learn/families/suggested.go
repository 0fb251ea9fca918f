package families

import (
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/ml"
)

// Suggested has the family that a form starts on, where there is a better one than the
// default, which scripts rely on and which therefore stays as it was released.
func Suggested() map[param.DataKind]ml.Kind {
	return map[param.DataKind]ml.Kind{param.Table: Best}
}
