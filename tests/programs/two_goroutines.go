// Two goroutines share a line falsely, for a second and a half.
package main

import (
	"sync/atomic"
	"time"
)

// Wherever it lies, the first counter shares a line with the second.
var counters struct {
	_             uint64
	first, second uint32
}

func bump(counter *uint32) {
	for {
		atomic.AddUint32(counter, 1)
	}
}

func main() {
	go bump(&counters.first)
	go bump(&counters.second)
	time.Sleep(1500 * time.Millisecond)
}
