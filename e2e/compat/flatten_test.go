//go:build compat

package compat

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// publicAPI returns all that outsiders can use of the module in dir, as one package.
//
// Within a package, apidiff follows a type through renames and aliases, and checks each
// field and method of every type that a signature exposes. It compares a type of another
// package by its path alone. In one package, then, a type may move, and an internal type
// that outsiders can reach is held to the same promise as a public one.
func publicAPI(t *testing.T, dir string) *types.Package {
	t.Helper()
	listed, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedModule}, "./...")
	require.NoError(t, err)
	var public []string
	for _, p := range listed {
		if p.Name != "main" && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			public = append(public, p.PkgPath)
		}
	}
	require.NotEmpty(t, public)
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, public...)
	require.NoError(t, err)

	f := flattener{listed[0].Module.Path + "/", types.NewPackage("api", "api"), map[*types.Named]*types.Named{}}
	for _, p := range loaded {
		require.Empty(t, p.Errors)
		for _, name := range p.Types.Scope().Names() {
			if token.IsExported(name) {
				f.into.Scope().Insert(f.object(p.Types.Scope().Lookup(name)))
			}
		}
	}
	return f.into
}

// A flattener copies the declarations of a module's packages into one package.
type flattener struct {
	module string
	into   *types.Package
	copies map[*types.Named]*types.Named
}

func (f flattener) name(object types.Object) string {
	return strings.TrimPrefix(object.Pkg().Path(), f.module) + "." + object.Name()
}

func (f flattener) object(object types.Object) types.Object {
	// The capital makes it exported.
	name, typ := "Public "+f.name(object), f.copy(object.Type())
	switch object := object.(type) {
	case *types.Const:
		return types.NewConst(token.NoPos, f.into, name, typ, object.Val())
	case *types.Func:
		return types.NewFunc(token.NoPos, f.into, name, typ.(*types.Signature))
	case *types.TypeName:
		return types.NewTypeName(token.NoPos, f.into, name, typ)
	default:
		return types.NewVar(token.NoPos, f.into, name, typ)
	}
}

func (f flattener) copy(typ types.Type) types.Type {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		return f.named(typ)
	case *types.Pointer:
		return types.NewPointer(f.copy(typ.Elem()))
	case *types.Slice:
		return types.NewSlice(f.copy(typ.Elem()))
	case *types.Array:
		return types.NewArray(f.copy(typ.Elem()), typ.Len())
	case *types.Map:
		return types.NewMap(f.copy(typ.Key()), f.copy(typ.Elem()))
	case *types.Chan:
		return types.NewChan(typ.Dir(), f.copy(typ.Elem()))
	case *types.Signature:
		return f.signature(nil, typ)
	case *types.Struct:
		var fields []*types.Var
		for field := range typ.Fields() {
			fields = append(fields, types.NewField(token.NoPos, f.into, field.Name(), f.copy(field.Type()), field.Embedded()))
		}
		return types.NewStruct(fields, nil)
	case *types.Interface:
		return f.methodsOf(nil, typ)
	default:
		return typ
	}
}

func (f flattener) named(typ *types.Named) *types.Named {
	// An instance such as iter.Seq[Row] is copied too, since it holds the module's types.
	if pkg := typ.Obj().Pkg(); pkg == nil || !strings.HasPrefix(pkg.Path()+"/", f.module) && typ.TypeArgs().Len() == 0 {
		return typ
	}
	for original, copied := range f.copies {
		if types.Identical(original, typ) {
			return copied
		}
	}
	copied := types.NewNamed(types.NewTypeName(token.NoPos, f.into, f.name(typ.Obj()), nil), nil, nil)
	f.copies[typ] = copied
	if methods, ok := typ.Underlying().(*types.Interface); ok {
		copied.SetUnderlying(f.methodsOf(types.NewParam(token.NoPos, f.into, "", copied), methods))
		return copied
	}
	copied.SetUnderlying(f.copy(typ.Underlying()))
	for method := range typ.Methods() {
		var receiver types.Type = copied
		if _, ok := method.Signature().Recv().Type().(*types.Pointer); ok {
			receiver = types.NewPointer(copied)
		}
		copied.AddMethod(f.method(types.NewParam(token.NoPos, f.into, "", receiver), method))
	}
	return copied
}

func (f flattener) methodsOf(receiver *types.Var, typ *types.Interface) *types.Interface {
	var methods []*types.Func
	for method := range typ.Methods() {
		methods = append(methods, f.method(receiver, method))
	}
	return types.NewInterfaceType(methods, nil).Complete()
}

func (f flattener) method(receiver *types.Var, method *types.Func) *types.Func {
	return types.NewFunc(token.NoPos, f.into, method.Name(), f.signature(receiver, method.Signature()))
}

func (f flattener) signature(receiver *types.Var, typ *types.Signature) *types.Signature {
	return types.NewSignatureType(receiver, nil, nil, f.tuple(typ.Params()), f.tuple(typ.Results()), typ.Variadic())
}

func (f flattener) tuple(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(token.NoPos, f.into, "", f.copy(variable.Type())))
	}
	return types.NewTuple(variables...)
}
