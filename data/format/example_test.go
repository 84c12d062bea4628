package format_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data/format"
)

func ExampleReadShards() {
	x, _, err := format.ReadShards(context.Background(), []string{"testdata/example/january.csv", "testdata/example/february.csv"}, nil)
	check(err)
	check(format.Encode(os.Stdout, x, format.Table))
	// Output:
	// ,tea,milk,mate
	// ann,2,1,0
	// bo,0,0,3
	// cy,1,0,0
}

// A matrix has one value for a cell. The list keeps the file's order and its repeats.
func ExampleReadCells() {
	cells, _, err := format.ReadCells("testdata/example/february.csv", nil)
	check(err)
	fmt.Println(cells)
	// Output: [{bo mate 1} {cy tea 1} {bo mate 2}]
}

func ExampleInfo_Refill() {
	_, info, err := format.Parse(strings.NewReader("bird,wing,island,mass\na,NA,Dream,3\nb,2,Biscoe,4\n"), &format.Options{Partial: true, Format: format.Table})
	check(err)
	folder, err := os.MkdirTemp("", "example")
	check(err)
	path := filepath.Join(folder, "filled.csv")
	check(info.Refill(path, mat.NewDense(2, 2, []float64{1.5, 3, 2, 4})))
	filled, err := os.ReadFile(path)
	check(errors.Join(err, os.RemoveAll(folder)))
	fmt.Print(string(filled))
	// Output:
	// bird,wing,island,mass
	// a,1.5,Dream,3
	// b,2,Biscoe,4
}

func ExampleReadLabels() {
	labels, err := format.ReadLabels("testdata/example/in-stock.txt", "")
	check(err)
	fmt.Printf("%q\n", labels)
	// Output: ["tea" "oat milk"]
}

func ExampleParse_ambiguous() {
	const file = "1,2,5\n1,3,4\n2,3,1\n"
	_, _, err := format.Parse(strings.NewReader(file), nil)
	fmt.Println(errors.Is(err, format.ErrAmbiguous))
	x, _, err := format.Parse(strings.NewReader(file), &format.Options{Columns: "1,2,3"})
	check(err)
	fmt.Println(x.Dims())
	// Output:
	// true
	// 2 2
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleReadClasses() {
	x, _, err := format.Read("../../docs/examples/ratings.csv", nil)
	check(err)
	classes, err := format.ReadClasses("../../docs/examples/tastes.csv", "", x)
	check(err)
	fmt.Println(classes)
	// Output: [coffee coffee coffee tea tea tea]
}

// Files of events are merged by their rows' labels, in any of the Formats.
func ExampleReadEvents() {
	const cases = "testdata/cases/"
	days := []string{cases + "overlap.train.csv", cases + "overlap.new-only.csv"}
	x, info, err := format.ReadEvents(context.Background(), days, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.Dims())
	fmt.Println(info.Format, slices.Contains(format.Formats(), info.Format))
	// Output:
	// 40 16
	// triplets true
}
