// Command extract copies the entries of Jieba's dict.txt into two gzip files: those of two characters, and the others.
package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/plumbing/output"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: extract DICT.TXT PAIRS.GZ OTHERS.GZ")
	}
	dictionary, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatalf("%v; install Debian's python3-jieba", err)
	}
	for path, pairs := range map[string]bool{os.Args[2]: true, os.Args[3]: false} {
		err := output.Write(path, func(w io.Writer) error {
			compressed := gzip.NewWriter(w)
			for line := range strings.Lines(string(dictionary)) {
				if fields := strings.Fields(line); len(fields) >= 2 && (utf8.RuneCountInString(fields[0]) == 2) == pairs {
					if _, err := fmt.Fprintln(compressed, fields[0], fields[1]); err != nil {
						return err
					}
				}
			}
			return compressed.Close()
		})
		if err != nil {
			log.Fatal(err)
		}
	}
}
