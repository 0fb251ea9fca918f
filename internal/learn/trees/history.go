package trees

import (
	"crypto/sha256"
	"math"
	"slices"
)

// A digest names a plan and the rounds that followed it.
type digest [sha256.Size]byte

func (d digest) then(record []byte) digest { return sha256.Sum256(slices.Concat(d[:], record)) }

// A round is the trees that were grown together, and what was measured just before.
type round struct {
	trees []Tree
	// loss is that of the held-out rows.
	loss float64
	// bound is the largest error in a numeric target. It scales the next round's gradients.
	bound float32

	// start is where its record begins in the log, and digest ends with it.
	start  int
	digest digest
}

// leastBound keeps the scale of gradients finite once a target has been fitted exactly.
const leastBound = 0x1p-30

// A history only grows at its end, so a copy of it is a snapshot that costs nothing.
type history struct {
	// plan is nil in an abridged task, whose rounds are those after the first skipped.
	plan    *plan
	skipped int
	// origin is the digest before rounds.
	origin digest
	rounds []round
	// log is the binary form of the plan and the rounds.
	log     []byte
	weights int
}

// newHistory puts the plan's record after a prefix, which is no part of any digest.
func newHistory(prefix []byte, p *plan) history {
	log := p.append(prefix)
	return history{plan: p, origin: digest{}.then(log[len(prefix):]), log: log}
}

func (h *history) length() int { return h.skipped + len(h.rounds) }

// digestAt is for a length from skipped to the whole.
func (h *history) digestAt(length int) digest {
	if length == h.skipped {
		return h.origin
	}
	return h.rounds[length-h.skipped-1].digest
}

// passesThrough reports whether the history leads on from so many rounds with this digest.
func (h *history) passesThrough(length int, d digest) bool {
	return length >= h.skipped && length <= h.length() && h.digestAt(length) == d
}

func (h *history) add(r round) {
	r.start = len(h.log)
	h.log = appendFloat32s(appendFloat64s(appendInts(h.log, len(r.trees)), r.loss), r.bound)
	for _, tree := range r.trees {
		h.log, h.weights = tree.append(h.log), h.weights+tree.weights()
	}
	r.digest = h.digestAt(h.length()).then(h.log[r.start:])
	h.rounds = append(h.rounds, r)
}

// abridged keeps the latest rounds. There are several if they are small, for a node that has not
// had this shard for a while.
func (h *history) abridged() history {
	const mostBytes = 8 << 10
	from := max(len(h.rounds)-1, 0)
	for from > 0 && len(h.log)-h.rounds[from-1].start <= mostBytes {
		from--
	}
	return history{skipped: h.skipped + from, origin: h.digestAt(h.skipped + from), rounds: h.rounds[from:], log: h.log}
}

// append writes a task's history: the plan or what stands for it, the rounds' records, and a 0 where the next would start.
func (h *history) append(b []byte) []byte {
	if h.plan != nil {
		b = h.plan.append(append(b, 1))
	} else {
		b = append(appendInts(append(b, 0), h.skipped), h.origin[:]...)
	}
	if len(h.rounds) > 0 {
		b = append(b, h.log[h.rounds[0].start:]...)
	}
	return append(b, 0)
}

func decodeHistory(d *decoder, maxWeights int) (h history) {
	if d.flag() {
		h = newHistory(nil, decodePlan(d))
	} else {
		h = history{skipped: d.upTo(math.MaxInt32), origin: digest(d.take(len(digest{})))}
	}
	h.decodeRounds(d, maxFeatures, maxWeights)
	return h
}

// decodeRounds reads records up to a 0 or the end, and stops early beyond mostWeights.
func (h *history) decodeRounds(d *decoder, features, mostWeights int) {
	for len(d.rest) > 0 && h.weights <= mostWeights {
		r := round{trees: make([]Tree, d.count(MaxMembers*MaxClasses, 6))}
		if len(r.trees) == 0 {
			return
		}
		r.loss, r.bound = d.float64(math.MaxFloat64), d.float32(math.MaxFloat32)
		d.require(r.bound >= leastBound && (h.plan == nil || len(r.trees) == h.plan.width()))
		for i := range r.trees {
			r.trees[i] = decodeTree(d, features)
		}
		h.add(r)
	}
}
