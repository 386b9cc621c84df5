// Goroutines that move between threads count in objects of several size classes. For each counter
// it prints the goroutine, the counter's address, and the start and size of the object around it.
package main

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

type small struct {
	before [3]uint64
	count  uint64
	after  [2]uint64
}

// From Go 1.22 on, its slot starts with a header.
type linked struct {
	next   *linked
	before [100]uint64
	count  uint64
}

type large struct {
	before [10000]uint64
	count  uint64
}

var (
	aSmall  *small
	aLinked *linked
	aLarge  *large
	global  uint64
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano())
}

func goroutineID() string {
	header := make([]byte, 64)
	return strings.Fields(string(header[:runtime.Stack(header, false)]))[1]
}

//go:noinline
func count(counter *uint64) {
	for cpuTime() < time.Second {
		for i := 0; i < 50000; i++ {
			atomic.AddUint64(counter, 1)
		}
		runtime.Gosched()
	}
}

// An atomic operation would move the counter to the heap.
//
//go:noinline
func countOnStack(counter *uint64) {
	for cpuTime() < time.Second {
		for i := 0; i < 50000; i++ {
			*counter += *counter%7 + 1
		}
		runtime.Gosched()
	}
}

// Addresses are passed as numbers, so that a variable on the stack stays there.
func announce(name string, counter, object, size uintptr) {
	fmt.Println(name, goroutineID(), counter, object, size)
}

func main() {
	aSmall, aLinked, aLarge = new(small), new(linked), new(large)
	var done sync.WaitGroup
	start := func(name string, counter *uint64, object unsafe.Pointer, size uintptr) {
		done.Add(1)
		go func() {
			defer done.Done()
			announce(name, uintptr(unsafe.Pointer(counter)), uintptr(object), size)
			count(counter)
		}()
	}
	start("small", &aSmall.count, unsafe.Pointer(aSmall), unsafe.Sizeof(*aSmall))
	start("neighbour", &aSmall.after[0], unsafe.Pointer(aSmall), unsafe.Sizeof(*aSmall))
	start("linked", &aLinked.count, unsafe.Pointer(aLinked), unsafe.Sizeof(*aLinked))
	start("large", &aLarge.count, unsafe.Pointer(aLarge), unsafe.Sizeof(*aLarge))
	start("global", &global, nil, 0)
	var local uint64
	countOnStack(&local)
	announce("local", uintptr(unsafe.Pointer(&local)), 0, 0)
	done.Wait()
}
