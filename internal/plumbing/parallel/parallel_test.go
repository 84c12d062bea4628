package parallel

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryTaskRunsOnceUnderNestedAndConcurrentCalls(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for n := range 40 {
				runs := make([]int, n*(caller+3)) // not atomic, so that the race detector sees a task that outlives its call
				For(n, func(i int) {
					Ranges(caller+3, 2, func(from, to int) {
						for j := from; j < to; j++ {
							runs[i*(caller+3)+j]++
						}
					})
				})
				if i := slices.IndexFunc(runs, func(count int) bool { return count != 1 }); i >= 0 {
					t.Errorf("task %d of %d ran %d times", i, len(runs), runs[i])
				}
			}
		})
	}
	callers.Wait()
}

func TestACallerOutwaitsASlowHelper(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var finished atomic.Int64
	For(4, func(i int) {
		time.Sleep(time.Duration(1+4*i) * patience)
		finished.Add(1)
	})
	if finished.Load() != 4 {
		t.Errorf("For returned after %d of 4 tasks", finished.Load())
	}
}

// BenchmarkFor gives the time of a step's worth of short jobs, and how many times as long they take on new goroutines.
func BenchmarkFor(b *testing.B) {
	const tasks = 8
	var results [tasks * 8]float64
	for _, length := range []int{1000, 10_000, 1_000_000} {
		task := func(i int) {
			sum := 0.0
			for j := range length {
				sum += float64(j)
			}
			results[8*i] = sum
		}
		b.Run(fmt.Sprint("additions=", length), func(b *testing.B) {
			for b.Loop() {
				For(tasks, task)
			}
			start := time.Now()
			for range b.N {
				var group sync.WaitGroup
				for i := range tasks {
					group.Go(func() { task(i) })
				}
				group.Wait()
			}
			b.ReportMetric(float64(time.Since(start))/float64(b.Elapsed()), "x-goroutines")
		})
	}
}
