// Package vec lets one generator write a kernel for both AVX-512 and AVX2, by
// making the vector width a parameter.
package vec

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A Width is a vector instruction set.
type Width struct {
	Name      string // ends the names of its kernels
	Bytes     int    // in a vector
	Registers int
}

// Widths lists the instruction sets that kernels are made for.
func Widths() []Width { return []Width{{"AVX512", 64, 32}, {"AVX2", 32, 16}} }

// Wide reports whether w is AVX-512.
func (w Width) Wide() bool { return w.Bytes == 64 }

// Function begins the kernel whose name is name followed by the width's.
func (w Width) Function(name, signature string, doc ...string) {
	build.TEXT(name+w.Name, attr.NOSPLIT, signature)
	build.Pragma("noescape")
	if len(doc) > 0 {
		build.Doc(append([]string{name + w.Name + " " + doc[0]}, doc[1:]...)...)
	}
}

// Return ends a kernel. Go's own SSE code would stall on dirty upper halves.
func Return() {
	build.VZEROUPPER()
	build.RET()
}

// Zero clears vector registers.
func (w Width) Zero(registers ...reg.VecPhysical) {
	for _, r := range registers {
		if w.Wide() {
			build.VPXORQ(r, r, r)
		} else {
			build.VPXOR(r, r, r)
		}
	}
}

// A File hands out vector registers. avo's allocator is not used for them,
// because it could give an AVX2 kernel one of the 16 that only AVX-512 has.
type File struct {
	width Width
	used  int
}

// File returns all of the width's registers, unused.
func (w Width) File() *File { return &File{width: w} }

// One takes a register, and panics if none is left.
func (f *File) One() reg.VecPhysical {
	if f.used == f.width.Registers {
		panic(fmt.Sprintf("%s has only %d vector registers", f.width.Name, f.used))
	}
	spec := reg.S256
	if f.width.Wide() {
		spec = reg.S512
	}
	f.used++
	return reg.Vector.Lookup(reg.Index(f.used-1), spec).(reg.VecPhysical)
}

// Take takes n registers.
func (f *File) Take(n int) []reg.VecPhysical {
	registers := make([]reg.VecPhysical, n)
	for i := range registers {
		registers[i] = f.One()
	}
	return registers
}

// Table declares constant data and returns its address.
func Table[T operand.Constant](name string, values ...T) operand.Mem {
	table := build.GLOBL(name, attr.RODATA|attr.NOPTR)
	for i, v := range values {
		build.DATA(i*v.Bytes(), v)
	}
	return table
}

// Pointer loads the address of a slice parameter's first element.
func Pointer(param string) reg.Register { return build.Load(build.Param(param).Base(), build.GP64()) }

// Len loads the length of a slice parameter.
func Len(param string) reg.Register { return build.Load(build.Param(param).Len(), build.GP64()) }

// Int loads an int parameter.
func Int(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }

// Bytes loads an int parameter that counts elements of so many bytes, as bytes.
func Bytes(param string, size int) reg.Register {
	r := Int(param)
	build.IMUL3Q(Imm(size), r, r)
	return r
}

// Copy returns a new general register that holds what op does.
func Copy(op operand.Op) reg.Register {
	r := build.GP64()
	build.MOVQ(op, r)
	return r
}

// Spill moves a value to the stack, for a kernel that is short of general registers.
func Spill(r reg.Register) operand.Mem {
	local := build.AllocLocal(8)
	build.MOVQ(r, local)
	return local
}

// At is the memory so many bytes after the address in base.
func At(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

// Imm is a constant for general instructions.
func Imm(n int) operand.Constant { return operand.U32(n) }

// Loop repeats body, which runs at least once, until counter is no longer
// positive. Each pass takes step from counter.
func Loop(label string, counter operand.Op, step int, body func()) {
	build.Label(label)
	body()
	build.SUBQ(Imm(step), counter)
	build.JG(operand.LabelRef(label))
}

// Address is the place of a parameter that is no slice, for use as an operand.
func Address(param string) operand.Mem {
	basic, err := build.Param(param).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}
