package trees

import (
	"fmt"

	"github.com/gaggle/gaggle/internal/learn/family"
)

// Append appends the form that [DecodeModel] reads. It is for a task, which gives it its version.
func (m *Model) Append(b []byte) []byte {
	b = appendInts((&plan{Frame: m.Frame, rows: 1}).append(b), len(m.Trees))
	for _, tree := range m.Trees {
		b = tree.append(b)
	}
	return b
}

// DecodeModel reads a model that may come from anyone.
func DecodeModel(b []byte, maxWeights int) (*Model, error) {
	const fewestTreeBytes = 6
	d, weights := &decoder{rest: b}, 0
	frame := decodePlan(d).Frame
	all := make([]Tree, d.count(maxWeights, fewestTreeBytes))
	for i := range all {
		all[i] = decodeTree(d, len(frame.Columns))
		weights += all[i].weights()
		if err := family.CheckWeights(int64(weights), maxWeights); err != nil {
			return nil, err
		}
	}
	if err := d.end(); err != nil {
		return nil, fmt.Errorf("cannot read the trees: %w", err)
	}
	return NewModel(frame, all)
}

// Hash is that of [Block.Row], without the cost of the features.
func (b *Block) Hash(row int) uint64 { return b.hashes[row] }
