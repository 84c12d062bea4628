// Package parallel spreads numbered tasks over the cores. Callers cut work by its size alone,
// never by the thread count, so results do not depend on that count.
package parallel

import (
	"runtime"
	"sync/atomic"
)

// spins is how long the caller polls for the last tasks before it sleeps. Waking a thread
// costs about as much as a short task.
const spins = 20000

// For runs task(0) to task(n-1) on up to GOMAXPROCS goroutines and returns when all are done.
func For(n int, task func(i int)) {
	helpers := 0
	if n > 1 {
		helpers = min(n, runtime.GOMAXPROCS(0)) - 1
	}
	if helpers == 0 {
		for i := range n {
			task(i)
		}
		return
	}
	var claimed, finished atomic.Int64
	done := make(chan struct{})
	work := func() {
		for i := claimed.Add(1); i <= int64(n); i = claimed.Add(1) {
			task(int(i) - 1)
			if finished.Add(1) == int64(n) {
				close(done)
			}
		}
	}
	for range helpers {
		go work()
	}
	work()
	for range spins {
		if finished.Load() == int64(n) {
			return
		}
	}
	<-done
}

// Ranges cuts [0, n) into pieces of the given size and runs task on each, as For does.
func Ranges(n, size int, task func(from, to int)) {
	size = max(size, 1)
	For((n+size-1)/size, func(i int) { task(i*size, min(n, (i+1)*size)) })
}
