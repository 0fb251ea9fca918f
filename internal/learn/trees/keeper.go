package trees

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gaggle/gaggle/internal/learn/family"
)

const (
	// A block keeps the states of up to mostStates jobs. Beyond fewestStates, they must fit in keptBytes.
	fewestStates, mostStates, keptBytes = 4, 64, 256 << 20
	// keptFor frees the state of a job that has ended, which nobody tells a node.
	keptFor = time.Minute
	// maxScores bounds a shard's rows times the trees of a round.
	maxScores = 1 << 29
)

// A keeper holds what jobs have derived from a block. A state is found by the digest of the plan and
// rounds that went into it, which is computed here. So no task can spoil another's, and losing a
// state only costs time.
type keeper struct {
	mu sync.Mutex
	// entries end with the latest used.
	entries []*entry
}

type entry struct {
	// rounds and digest change under both the keeper's lock and turn.
	rounds int
	digest digest
	bytes  int
	expiry *time.Timer

	// turn holds a value while a task uses state, which is nil until its rows are binned.
	turn  chan struct{}
	plan  *plan
	state *state
}

// use brings a state to the end of a history, and calls do while no other task can use it.
func (k *keeper) use(ctx context.Context, c crew, block *Block, past *history, do func(*state) error) error {
	for {
		e, err := k.find(block, past)
		if err != nil {
			return err
		}
		select {
		case e.turn <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		// Another task may have taken it further meanwhile.
		if past.passesThrough(e.rounds, e.digest) {
			if err = k.catchUp(ctx, c, e, block, past); err == nil {
				err = do(e.state)
			}
			<-e.turn
			return err
		}
		<-e.turn
	}
}

// find returns the entry that is furthest along the history, or else a new one.
func (k *keeper) find(block *Block, past *history) (found *entry, _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, e := range k.entries {
		if past.passesThrough(e.rounds, e.digest) && (found == nil || e.rounds > found.rounds) {
			found = e
		}
	}
	switch p := past.plan; {
	case found != nil:
		k.remove(found)
	case p == nil:
		return nil, family.ErrMissingState
	case len(p.Columns) != block.Features():
		return nil, errOtherColumns
	case p.width()*block.Rows() > maxScores:
		return nil, fmt.Errorf("a shard of %d rows is too large for %d trees a round; raise --shards", block.Rows(), p.width())
	default:
		e := &entry{digest: past.origin, bytes: stateBytes(p, block.Rows()), turn: make(chan struct{}, 1), plan: p}
		e.expiry = time.AfterFunc(keptFor, func() {
			k.mu.Lock()
			defer k.mu.Unlock()
			k.remove(e)
		})
		k.makeRoom(e.bytes)
		found = e
	}
	found.expiry.Reset(keptFor)
	k.entries = append(k.entries, found)
	return found, nil
}

func (k *keeper) remove(e *entry) {
	e.expiry.Stop()
	k.entries = slices.DeleteFunc(k.entries, func(other *entry) bool { return other == e })
}

func (k *keeper) makeRoom(bytes int) {
	for _, e := range k.entries {
		bytes += e.bytes
	}
	for len(k.entries) >= mostStates || len(k.entries) >= fewestStates && bytes > keptBytes {
		bytes -= k.entries[0].bytes
		k.remove(k.entries[0])
	}
}

// catchUp stops only between rounds, so a cancelled task leaves a state that others can use.
func (k *keeper) catchUp(ctx context.Context, c crew, e *entry, block *Block, past *history) (err error) {
	if e.state == nil {
		if e.state, err = newState(ctx, c, e.plan, block); err != nil {
			return err
		}
	}
	for _, r := range past.rounds[e.rounds-past.skipped:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := e.state.add(c, r); err != nil {
			return err
		}
		k.mu.Lock()
		e.rounds, e.digest = e.rounds+1, r.digest
		k.mu.Unlock()
	}
	return nil
}
