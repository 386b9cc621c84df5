// Package counters has a benchmark whose goroutines count into neighbouring slots.
package counters

import (
	"sync/atomic"
	"testing"
)

type slot struct {
	hits atomic.Uint64
}

func BenchmarkHits(b *testing.B) {
	slots := make([]slot, 1024)
	var next atomic.Int32
	b.RunParallel(func(pb *testing.PB) {
		own := &slots[next.Add(1)]
		for pb.Next() {
			own.hits.Add(1)
		}
	})
}
