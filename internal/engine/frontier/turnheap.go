package frontier

// turnHeap orders hosts by when they are due, and then by how long they have waited.
type turnHeap []*Host

func (q *turnHeap) Len() int { return len(*q) }

func (q *turnHeap) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	if order := a.due.Compare(b.due); order != 0 {
		return order < 0
	}
	return a.order < b.order
}

func (q *turnHeap) Swap(i, j int) {
	hosts := *q
	hosts[i], hosts[j] = hosts[j], hosts[i]
	hosts[i].slot, hosts[j].slot = i+1, j+1
}

func (q *turnHeap) Push(x any) {
	h := x.(*Host) //nolint:forcetypeassert // container/heap hands back what it was given
	*q = append(*q, h)
	h.slot = len(*q)
}

func (q *turnHeap) Pop() any {
	last := len(*q) - 1
	h := (*q)[last]
	(*q)[last], *q, h.slot = nil, (*q)[:last], 0
	return h
}
