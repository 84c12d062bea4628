// Package parallel spreads numbered tasks over the cores. Callers cut work by its size alone,
// never by the thread count, so results do not depend on that count.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine polls before it sleeps or ends. Waking a thread costs more than
// a whole product with a small batch.
const patience = 300 * time.Microsecond

type job struct {
	tasks             int64
	task              func(int)
	claimed, finished atomic.Int64
	seats             atomic.Int64 // left for helpers; those started late for earlier jobs come too
	done              chan struct{}
}

var (
	latest  atomic.Pointer[job] // what idle helpers poll; a caller finishes its job even with no help
	polling atomic.Int64
)

// For runs task(0) to task(n-1) on up to GOMAXPROCS goroutines and returns when all are done.
func For(n int, task func(i int)) {
	if n <= 1 || runtime.GOMAXPROCS(0) == 1 {
		if n > 1 && tracing != nil {
			tracing.run(n, task)
			return
		}
		for i := range n {
			task(i)
		}
		return
	}
	j := &job{tasks: int64(n), task: task, done: make(chan struct{})}
	helpers := int64(min(n, runtime.GOMAXPROCS(0)) - 1)
	j.seats.Store(helpers)
	latest.Store(j)
	for range helpers - polling.Load() {
		go help(j)
	}
	j.work()
	latest.CompareAndSwap(j, nil)
	if !poll(func() bool { return j.finished.Load() == j.tasks }) {
		<-j.done
	}
}

func (j *job) work() {
	for i := j.claimed.Add(1); i <= j.tasks; i = j.claimed.Add(1) {
		j.task(int(i) - 1)
		if j.finished.Add(1) == j.tasks {
			close(j.done)
		}
	}
}

func (j *job) open() bool { return j != nil && j.claimed.Load() < j.tasks && j.seats.Load() > 0 }

// help works on j, then on any job that follows soon.
func help(j *job) {
	for {
		if j.seats.Add(-1) >= 0 {
			j.work()
		}
		if polling.Add(1) < int64(runtime.GOMAXPROCS(0)) {
			poll(func() bool { return latest.Load().open() })
		}
		polling.Add(-1)
		j = latest.Load()
		if !j.open() {
			return
		}
	}
}

func poll(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < patience; {
		if ready() {
			return true
		}
	}
	return false
}

// Ranges cuts [0, n) into pieces of the given size and runs task on each, as For does.
func Ranges(n, size int, task func(from, to int)) {
	size = max(size, 1)
	For((n+size-1)/size, func(i int) { task(i*size, min(n, (i+1)*size)) })
}
