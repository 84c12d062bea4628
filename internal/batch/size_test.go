package batch

import (
	"testing"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestBatchesAreSizedByTheirOwnRows(t *testing.T) {
	const limit, heavyRows, heavyEntries = 80 << 20, 200, 2000
	b := data.NewBuilder(limit)
	for i := range 50000 {
		for j := range 1 + (heavyEntries-1)*int(Indicator(i < heavyRows)) {
			b.Add(i, j, 1)
		}
	}
	m := Must(b.Build(50000, 10000))
	defer m.Close()
	source, _, err := Prepare(m, data.Preparation{})
	OK(t, err)
	// The limit leaves about 6 MiB, which the mean row would fill with 11,000 rows.
	if size := Must(source.Fit(Need{Job: "the job"}, 1, 1<<16)); size < 30 || 64*size*heavyEntries > 7<<20 {
		t.Fatalf("batches of %d", size)
	}
	_, err = source.Fit(Need{Job: "the job"}, heavyRows, heavyRows)
	Fails(t, err, "the job needs Options.MemoryLimit=101MiB")
}
