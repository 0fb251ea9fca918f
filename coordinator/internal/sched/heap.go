package sched

// A heap is a priority queue whose items know their place in it, so that any of
// them can be moved or removed in logarithmic time.
type heap[T heapItem[T]] []T

type heapItem[T any] interface {
	before(T) bool
	// place holds the item's index plus one, and 0 while it is in no heap.
	place() *int
}

// put adds an item, or moves it after its priority has changed.
func (h *heap[T]) put(item T) {
	if *item.place() == 0 {
		*h = append(*h, item)
		*item.place() = len(*h)
	}
	h.sift(*item.place() - 1)
}

// remove does nothing if the item is in no heap.
func (h *heap[T]) remove(item T) {
	i, last := *item.place()-1, len(*h)-1
	if i < 0 {
		return
	}
	h.swap(i, last)
	clear((*h)[last:])
	*h = (*h)[:last]
	*item.place() = 0
	if i < last {
		h.sift(i)
	}
}

func (h heap[T]) sift(i int) {
	for i > 0 && h[i].before(h[(i-1)/2]) {
		h.swap(i, (i-1)/2)
		i = (i - 1) / 2
	}
	for {
		child := 2*i + 1
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if child >= len(h) || !h[child].before(h[i]) {
			return
		}
		h.swap(i, child)
		i = child
	}
}

func (h heap[T]) swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	*h[i].place(), *h[j].place() = i+1, j+1
}
