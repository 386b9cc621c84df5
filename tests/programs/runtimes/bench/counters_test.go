// A parallel benchmark with a line for each counter. Go enters its loop by a jump to the test, which
// also follows the atomic addition, and the division keeps the registers from ruling that jump out.
package bench

import (
	"sync/atomic"
	"testing"
)

type padded struct {
	count uint64
	_     [120]byte
}

func BenchmarkPadded(b *testing.B) {
	counters := make([]padded, 64)
	var next int32
	b.RunParallel(func(pb *testing.PB) {
		mine := &counters[int(atomic.AddInt32(&next, 1))%len(counters)]
		for pb.Next() {
			atomic.AddUint64(&mine.count, 1)
		}
	})
}
