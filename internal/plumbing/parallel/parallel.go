// Package parallel spreads numbered tasks over the cores. Results do not depend on the number of threads:
// work whose rounding follows its cut is cut by its size alone.
package parallel

import (
	"cmp"
	"runtime"
	"sync/atomic"
	"time"
)

// patience is how long a goroutine polls before it sleeps or ends. Waking a thread costs more than
// a whole product with a small batch.
const patience = 300 * time.Microsecond

type job struct {
	tasks    int64
	task     func(int)
	shares   []share
	finished atomic.Int64
	seats    atomic.Int64 // left for helpers; those started late for earlier jobs come too
	done     chan struct{}
}

// share is a run of tasks on which one thread starts, before it takes from the others'. From one call
// to the next a thread then has the same rows, and finds them in its own cache.
type share struct {
	next atomic.Int64
	end  int64
	_    [48]byte // to a cache line
}

var (
	// posted is what idle helpers poll. Nested calls post several jobs; a caller finishes its own even with no help.
	posted  [8]atomic.Pointer[job]
	polling atomic.Int64
)

// Threads is how many tasks can run at once.
func Threads() int {
	if tracing != nil {
		return tracing.cores
	}
	return runtime.GOMAXPROCS(0)
}

// For runs task(0) to task(n-1) on up to GOMAXPROCS goroutines, in no fixed order, and returns when all are done.
func For(n int, task func(i int)) {
	if n <= 1 || runtime.GOMAXPROCS(0) == 1 {
		if n > 1 && Threads() > 1 {
			tracing.run(n, task)
			return
		}
		for i := range n {
			task(i)
		}
		return
	}
	j := newJob(n, task)
	helpers := j.seats.Load()
	place := 0
	for place < len(posted) && !posted[place].CompareAndSwap(nil, j) {
		place++
	}
	for range helpers - polling.Load() {
		go help(j)
	}
	j.work(0)
	if place < len(posted) {
		posted[place].Store(nil)
	}
	if !poll(func() bool { return j.finished.Load() == j.tasks }) {
		<-j.done
	}
}

func newJob(n int, task func(int)) *job {
	threads := min(n, runtime.GOMAXPROCS(0))
	j := &job{tasks: int64(n), task: task, shares: make([]share, threads), done: make(chan struct{})}
	for i := range j.shares {
		j.shares[i].next.Store(int64(i * n / threads))
		j.shares[i].end = int64((i + 1) * n / threads)
	}
	j.seats.Store(int64(threads - 1))
	return j
}

// work returns when every task has been claimed.
func (j *job) work(home int) {
	var ran int64
	for k := range j.shares {
		s := &j.shares[(home+k)%len(j.shares)]
		for s.next.Load() < s.end {
			if i := s.next.Add(1); i <= s.end {
				j.task(int(i) - 1)
				ran++
			}
		}
	}
	j.seats.Store(0)
	if ran > 0 && j.finished.Add(ran) == j.tasks {
		close(j.done)
	}
}

func (j *job) open() bool { return j != nil && j.seats.Load() > 0 }

func openJob() *job {
	for place := range posted {
		if j := posted[place].Load(); j.open() {
			return j
		}
	}
	return nil
}

// help works on j, then on any job that follows soon.
func help(j *job) {
	home := 0
	for {
		if left := j.seats.Add(-1); left >= 0 {
			home = cmp.Or(home, int(left)+1) // it keeps its first seat
			j.work(home)
		}
		if polling.Add(1) < int64(runtime.GOMAXPROCS(0)) {
			poll(func() bool { return openJob() != nil })
		}
		polling.Add(-1)
		if j = openJob(); j == nil {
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

// Grain is the size of range for n items whose results do not depend on the cut. It is the usual one or, as far down as an eighth of
// that, one that gives each of many threads as many ranges.
func Grain(n, usual int) int {
	threads, usual := Threads(), max(1, usual)
	if threads <= 2 || n == 0 {
		return usual
	}
	ranges := (n + usual*threads - 1) / (usual * threads) * threads
	return max((n+ranges-1)/ranges, (usual+7)/8)
}

// Share is Ranges of that Grain.
func Share(n, usual int, task func(from, to int)) { Ranges(n, Grain(n, usual), task) }
