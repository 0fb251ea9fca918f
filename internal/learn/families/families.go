// Package families is the one list of model families.
package families

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/learn/families/autofamily"
	"github.com/gaggle/gaggle/internal/learn/families/classicfamily"
	"github.com/gaggle/gaggle/internal/learn/families/mlpfamily"
	"github.com/gaggle/gaggle/internal/learn/families/treesfamily"
	"github.com/gaggle/gaggle/internal/learn/family"
	"github.com/gaggle/gaggle/ml"
	"github.com/gaggle/gaggle/ml/classic"
	"github.com/gaggle/gaggle/ml/mlp"
)

var all = []*family.Family{
	&classicfamily.Family,
	&mlpfamily.Family,
	&treesfamily.Family,
	&autofamily.Family,
}

// The families of jobs that name none.
const (
	ForFolder = ml.Classic
	ForTable  = ml.MLP
)

// Best is the family to suggest to whoever has a table and names none.
const Best = autofamily.Kind

// Undeclared are the families of a Go node whose description lists none.
const Undeclared = string(ml.Classic + " " + ml.MLP)

// Register adds a family that is defined elsewhere, as in a test. Call it before any job runs.
func Register(f *family.Family) {
	if slices.ContainsFunc(all, func(other *family.Family) bool { return other.Name == f.Name || other.Tag == f.Tag }) {
		panic(fmt.Sprintf("families: the name %s or the tag %q is taken", f.Name, f.Tag))
	}
	all = append(all, f)
}

// All must not be changed.
func All() []*family.Family { return all }

// Names follows the order of [All].
func Names() (names []string) {
	for _, f := range all {
		names = append(names, string(f.Name))
	}
	return names
}

// Abilities is what a node of this version declares: each family's name and its further abilities.
func Abilities() (abilities []string) {
	for _, f := range all {
		abilities = append(append(abilities, string(f.Name)), f.Abilities...)
	}
	return abilities
}

// Named never takes an unknown name for a default.
func Named(name ml.Kind) (*family.Family, error) {
	if i := slices.IndexFunc(all, func(f *family.Family) bool { return f.Name == name }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("there is no model %.40q; choose %s", name, strings.Join(Names(), " or "))
}

// Tagged finds the family of a binary form.
func Tagged(tag byte) (*family.Family, error) {
	if i := slices.IndexFunc(all, func(f *family.Family) bool { return f.Tag == tag }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("the model's tag is %#x, which this version of gaggle does not know", tag)
}

// WeightsOf copies what a learner has learnt that another program made through package ml.
func WeightsOf(learner ml.Learner, target family.Target) (family.Weights, error) {
	switch learner := learner.(type) {
	case *classic.Learner:
		return classicfamily.WeightsOf(learner), nil
	case *mlp.Learner:
		return mlpfamily.WeightsOf(learner, target), nil
	}
	return nil, fmt.Errorf("a %T cannot be saved as a model", learner)
}
