package controller

import (
	"k8s.io/utils/lru"
)

// memo is a bounded cache that is safe for concurrent use.
type memo[K comparable, V any] struct{ entries *lru.Cache }

func newMemo[K comparable, V any]() memo[K, V] {
	return memo[K, V]{lru.New(4096)}
}

func (m memo[K, V]) get(key K) (V, bool) {
	entry, found := m.entries.Get(key)
	value, _ := entry.(V)
	return value, found
}

func (m memo[K, V]) put(key K, value V) {
	m.entries.Add(key, value)
}

func (m memo[K, V]) compute(key K, f func() V) V {
	value, found := m.get(key)
	if !found {
		value = f()
		m.put(key, value)
	}
	return value
}
