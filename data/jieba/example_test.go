package jieba_test

import (
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
)

func ExampleRead() {
	m, _, err := jieba.Read(&format.Options{MinCount: jieba.Small})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Dims())
	// Output: 735 703
}
