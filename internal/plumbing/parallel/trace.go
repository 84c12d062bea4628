package parallel

import (
	"runtime"
	"slices"
	"time"
)

// trace models a run on more cores, from its tasks' times on one.
type trace struct {
	cores int
	saved time.Duration // by those, and what the model itself took
}

// tracing is nil but within Model.
var tracing *trace

// barrier is what the model charges for handing out a call's tasks and waiting for them.
const barrier = 2 * time.Microsecond

// Model runs work on one thread, cut as for that many cores, and returns the time that it would take on those. The tasks of
// a call each go to the first free core. Memory bandwidth is ignored. Nothing else may run meanwhile.
func Model(cores int, work func()) time.Duration {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	t, start := &trace{cores: cores}, time.Now()
	tracing = t
	work()
	tracing = nil
	return time.Since(start) - t.saved
}

// run times each task. Calls within a task have its share of the cores.
func (t *trace) run(n int, task func(int)) {
	start, busy := time.Now(), make([]time.Duration, t.cores)
	inner := &trace{cores: max(1, t.cores/n)}
	tracing = inner
	for i := range n {
		begun := time.Now()
		task(i)
		took := time.Since(begun) - inner.saved
		busy[slices.Index(busy, slices.Min(busy))] += took
		inner.saved = 0
	}
	tracing = t
	t.saved += time.Since(start) - slices.Max(busy) - barrier
}
