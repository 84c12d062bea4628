package format

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// A flip in a time stamp or a spare bit may pass, since it changes no cell.
func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	want := Random(Seeded(1), 40, 30, 0.5)
	for _, name := range []string{"m.npy.gz", "m.npz", "m.npz.gz", "m.mtx.gz", "m.csv.gz"} {
		path := filepath.Join(t.TempDir(), name)
		OK(t, Write(path, want))
		whole, rng := Must(os.ReadFile(path)), Seeded(2)
		for trial := range 150 {
			flipped, at := bytes.Clone(whole), rng.IntN(len(whole))
			if trial < 100 {
				at = trial * 4 // the headers, and the shape of an .npz
			}
			flipped[at] ^= 1 << rng.IntN(8)
			if got, _, err := Parse(bytes.NewReader(flipped), nil); err == nil && !mat.Equal(got, want) {
				t.Fatalf("%s was misread after a flip in byte %d", name, at)
			}
		}
	}
}

type endless byte

func (c endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(c)
	}
	return len(p), nil
}

func TestALineHasALimit(t *testing.T) {
	_, _, err := Parse(io.MultiReader(strings.NewReader("1,2\n"), endless('1')), nil)
	Fails(t, err, "longer than the limit of 256 MiB")
}

func TestLabelsCountAgainstTheMemoryLimit(t *testing.T) {
	for header, line := range map[string]string{"user,item,rating\n": "u%0999d,tea,1\n", "name,a,b\n": "u%0999d,2,1\n"} {
		text := []byte(header)
		for i := range 20000 {
			text = fmt.Appendf(text, line, i)
		}
		path := File(t, "long.csv", string(text))
		_, _, err := Read(path, &Options{MemoryLimit: 80 << 20})
		Fails(t, err, "holding the labels needs Options.MemoryLimit=1")
		m, _, err := Read(path, &Options{MemoryLimit: 120 << 20})
		OK(t, err)
		m.Close()
	}
}
