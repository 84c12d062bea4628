package parallel

import (
	"runtime"
	"slices"
	"time"
)

// trace models a run on several numbers of cores, from its tasks' times on one.
type trace struct {
	cores []int
	saved []time.Duration // by each
	idle  time.Duration   // spent on the model itself
}

// tracing is read only where For runs on one thread.
var tracing *trace

// barrier is what the model charges for handing out a call's tasks and waiting for them.
const barrier = 2 * time.Microsecond

// Ceilings runs work on one thread, and returns its time there and how many times faster it could be on each number of cores.
// The tasks of a call go in order to the first free core. Memory bandwidth is ignored. Nothing else may run meanwhile.
func Ceilings(cores []int, work func()) (alone time.Duration, speedUps []float64) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	t, start := &trace{cores: cores, saved: make([]time.Duration, len(cores))}, time.Now()
	tracing = t
	work()
	tracing, alone = nil, time.Since(start)-t.idle
	for _, saved := range t.saved {
		speedUps = append(speedUps, float64(alone)/float64(alone-saved))
	}
	return alone, speedUps
}

// run times each task. Calls within a task count as part of it, unless there are so few tasks that cores are left for them.
func (t *trace) run(n int, task func(int)) {
	times, inner := make([][]time.Duration, len(t.cores)), &trace{}
	for _, cores := range t.cores {
		inner.cores = append(inner.cores, max(1, cores/n))
	}
	for i := range n {
		inner.saved, inner.idle = make([]time.Duration, len(t.cores)), 0
		tracing = inner
		start := time.Now()
		task(i)
		took := time.Since(start) - inner.idle
		tracing, t.idle = t, t.idle+inner.idle
		for k := range t.cores {
			times[k], t.saved[k] = append(times[k], took-inner.saved[k]), t.saved[k]+inner.saved[k]
		}
	}
	start := time.Now()
	for k, cores := range t.cores {
		if cores > 1 {
			t.saved[k] += gain(times[k], cores) - barrier
		}
	}
	t.idle += time.Since(start)
}

// gain is how much sooner the tasks end on that many cores than on one.
func gain(times []time.Duration, cores int) (total time.Duration) {
	busy := make([]time.Duration, cores)
	for _, took := range times {
		busy[slices.Index(busy, slices.Min(busy))] += took
		total += took
	}
	return total - slices.Max(busy)
}
