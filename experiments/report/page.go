package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

//go:embed page.html
var pageSource string

// Source says where a report came from.
type Source struct {
	Name     string // of the matrix
	Command  string
	Versions string
	// Notes say how the matrix was read.
	Notes []string
}

type page struct {
	Title, Verdict string
	Sections       []section
	Source         Source
}

type section struct {
	Heading string
	Text    []string
	Legend  []legendEntry
	Figures []figure
	Table   [][]string   // the first row has the names
	Marked  map[int]bool // the rows of the table that stand out
	Class   string       // of the table: "prose" if its last column is running text, "runs" if its first names them
}

type legendEntry struct{ Name, Color, Dashes string }

type figure struct {
	Title, Caption string
	drawing
}

func (p page) write(w io.Writer) error {
	t, err := template.New("page").Parse(pageSource)
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := t.Execute(&text, p); err != nil {
		return err
	}
	_, err = io.WriteString(w, label.Contained(text.String()))
	return err
}
