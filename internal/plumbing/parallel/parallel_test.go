package parallel

import (
	"bytes"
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

// Each task waits for as many others as there are threads, so For returns only if that many run at once.
func TestAllThreadsWorkAtOnceAndNoMore(t *testing.T) {
	const threads, rounds = 4, 25
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	for _, idle := range []time.Duration{0, patience / 2, 10 * patience} { // helpers that poll, that give up, and that have ended
		for range 200 { // these end before their helpers start
			For(threads, func(int) {})
		}
		time.Sleep(idle)
		var arrived, running, tooMany atomic.Int64
		deadline := time.Now().Add(time.Minute)
		For(threads*rounds, func(int) {
			if n := running.Add(1); n > threads {
				tooMany.Store(n)
			}
			for goal := (arrived.Add(1) + threads - 1) / threads * threads; arrived.Load() < goal && time.Now().Before(deadline); {
				runtime.Gosched()
			}
			running.Add(-1)
		})
		if tooMany.Load() > 0 {
			t.Fatalf("%d tasks ran at once", tooMany.Load())
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v idle, fewer than %d threads came", idle, threads)
		}
	}
}

func TestIdleHelpersEnd(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	For(60, func(int) { time.Sleep(patience / 10) })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(patience) {
		stacks := make([]byte, 1<<20)
		if !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("parallel.help")) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("a helper still runs")
		}
	}
}

func TestRangesAreCutBySizeAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 3, 8} {
		runtime.GOMAXPROCS(threads)
		ends := make([]int, 10)
		Ranges(len(ends), 4, func(from, to int) { ends[from] = to })
		if !slices.Equal(ends, []int{4, 0, 0, 0, 8, 0, 0, 0, 10, 0}) {
			t.Errorf("on %d threads the ranges end at %v", threads, ends)
		}
	}
}

func TestGrainGivesManyThreadsEqualShares(t *testing.T) {
	for _, c := range []struct{ threads, n, usual, want int }{
		{2, 1000, 400, 400}, // two threads keep the usual
		{4, 1000, 400, 250},
		{4, 2000, 400, 250}, // two rounds, and not one and a quarter
		{64, 1000, 400, 50}, // no finer than an eighth
		{16, 0, 400, 400},
	} {
		Model(c.threads, func() {
			if got := Grain(c.n, c.usual); got != c.want {
				t.Errorf("%+v: %d", c, got)
			}
		})
	}
}

// A sleep may run over, and the bounds hold however far.
func TestTheModelCountsTheSerialPartAndTheBusiestCore(t *testing.T) {
	const pause = 2 * time.Millisecond
	var tasks [16]time.Duration
	start := time.Now()
	modelled := Model(4, func() {
		time.Sleep(pause)
		For(len(tasks), func(i int) {
			begun := time.Now()
			time.Sleep(pause)
			tasks[i] = time.Since(begun)
		})
	})
	slices.Sort(tasks[:])
	least, most := 5*pause, time.Since(start)-3*tasks[0]
	if modelled < least || modelled > most {
		t.Errorf("%v is not from %v to %v", modelled, least, most)
	}
	if Threads() != runtime.GOMAXPROCS(0) {
		t.Errorf("afterwards there are %d threads", Threads())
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
