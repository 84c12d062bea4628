package memory

import (
	"cmp"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// capacity is the memory of the machine or, if that is less, of the container.
var capacity = sync.OnceValues(func() (float64, Bound) {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = math.MaxUint64
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit < total {
		return float64(limit), ByContainer
	}
	return float64(total), ByMachine
})

// Processes is how many processes of one job share the machine, and so its memory. A command sets it before any other call.
var Processes = 1

// heap returns the bytes in objects, garbage included, and those that Go has mapped and may use again.
func heap() (used, idle float64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()), float64(samples[1].Value.Uint64() + samples[2].Value.Uint64())
}

// free returns how many more bytes the process can have, if each takes that many addresses.
func free(addressesPerByte float64) (float64, Bound) {
	const arenas = 128 << 20 // Go maps addresses in steps, and with tables of its own
	total, bound := capacity()
	total /= float64(Processes)
	used, idle := heap()
	if addresses := (freeAddresses() - arenas + idle/3) / addressesPerByte; addresses < total-used {
		return addresses, ByAddresses
	}
	return total - used, bound
}

// Free returns how many more bytes the process can have.
func Free() float64 {
	bytes, _ := free(1)
	return bytes
}

func checkMachine(job string, bytes, addressesPerByte float64) error {
	const trifle = 1 << 20
	if bytes < trifle {
		return nil
	}
	if have, _ := free(addressesPerByte); bytes <= have {
		return nil
	}
	runtime.GC()
	if have, bound := free(addressesPerByte); bytes > have {
		return &Shortage{job, bytes, have, bound}
	}
	return nil
}

// Growth watches the heap while input of unknown size is read.
type Growth struct{ start float64 }

// Watch starts from the heap as it is.
func Watch() Growth {
	used, _ := heap()
	return Growth{used}
}

// Check returns a *Shortage once what was read since Watch could not be copied to a larger array.
func (g Growth) Check() error {
	const appended = 1.25
	check := func() error {
		used, _ := heap()
		return Check("reading on", appended*(used-g.start))
	}
	if check() == nil {
		return nil
	}
	return check() // the first has collected the garbage
}

// CheckShare is Check once that share of the input has been read. If much is held already, it supposes that the rest is alike.
func (g Growth) CheckShare(share float64) error {
	const much = 256 << 20
	held := func() float64 {
		used, _ := heap()
		return used - g.start
	}
	rest := func() error { return Check("reading the rest", held()*(1/share-1)) }
	if held() < much || rest() == nil || held() < much { // a failed check has collected the garbage
		return g.Check()
	}
	return cmp.Or(rest(), g.Check())
}
