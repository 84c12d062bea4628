package corpus

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// described writes each document as its label and its words, in the order of the vocabulary.
func described(t *testing.T, c *Corpus, err error) string {
	t.Helper()
	OK(t, err)
	defer c.Close()
	m := Must(c.ByDocument(t.Context()))
	labels, _ := m.Labels()
	var documents []string
	OK(t, m.EachRow(func(i int, index []int32, values []float64) {
		document := filepath.Base(labels[i]) + "="
		for p, j := range index {
			document += strings.Repeat(c.Words[j], int(values[p]))
		}
		documents = append(documents, document)
	}))
	return strings.Join(documents, " ")
}

func TestUnits(t *testing.T) {
	for unit, want := range map[Unit]string{PerLine: "text:2=a text:3=ab text:6=c", PerParagraph: "text:2=aab text:6=c", PerFile: "text=aabc"} {
		c, err := Parse(t.Context(), strings.NewReader("\r\na\r\na b\r\n \r\n\r\nc"), &Options{Document: unit})
		if got := described(t, c, err); got != want {
			t.Errorf("%s: %s", unit, got)
		}
	}
}

func TestAColumnOfText(t *testing.T) {
	type row struct {
		ID    int64  `parquet:"id"`
		Title string `parquet:"title"`
		Body  string `parquet:"body"`
	}
	var table strings.Builder
	OK(t, parquet.Write(&table, []row{{7, "a", "a, \"b\"\nc"}, {8, "", ""}, {9, "c", "the"}}))
	const csv = "id,Title,body\n7,a,\"a, \"\"b\"\"\nc\"\n8,,\n9,c,the\n"
	for name, text := range map[string]string{
		"CSV": csv, "with a title": "\ufeffOur news\n\n" + csv, "TSV": "id\ttitle\tbody\n7\ta\t\"a\", b c\n8\t\t\n9\tc\tthe\n", "Parquet": table.String(),
		"JSON Lines": `{"id": 7, "title": "a", "body": "a \u0062\nc", "more": "x"}` + "\n\n" + `{"id": "8", "body": null}` + "\n" + `{"body": ["the"], "title": "c", "id": 9}`,
	} {
		c, err := Parse(t.Context(), strings.NewReader(text), &Options{TextColumn: "title,body", IDColumn: "id", StopWords: EnglishStopWords()[2:]})
		if got := described(t, c, err); got != "7=aacb 8= 9=c" {
			t.Errorf("%s: %s", name, got)
		}
		_, err = Parse(t.Context(), strings.NewReader(text), &Options{TextColumn: "text"})
		Fails(t, err, `"text"`, `"body"`)
	}
	c, err := Parse(t.Context(), strings.NewReader(csv), &Options{TextColumn: "2", Header: format.Yes})
	if got := described(t, c, err); got != "text:2=a text:4= text:5=c" {
		t.Error(got)
	}
	_, err = Parse(t.Context(), strings.NewReader(table.String()), nil)
	Fails(t, err, "Parquet", "Options.TextColumn")
}

func TestNotesOnTheFormOfAText(t *testing.T) {
	line := strings.Repeat("word ", 14) + "\n"
	for text, want := range map[string]string{
		strings.Repeat(line+line+"end.\n\n", 9): "hard-wrapped", strings.Repeat(`{"text": "a"}`+"\n", 3): "JSON Lines", strings.Repeat("1,some text\n", 5): "CSV",
		strings.Repeat("A headline, or so\n"+strings.Repeat("long ", 40)+"\n", 20): "",
	} {
		for _, unit := range []Unit{"", PerLine} {
			c, err := Parse(t.Context(), strings.NewReader(text), &Options{Document: unit})
			if refused := unit == "" && want != "" && want != "hard-wrapped"; refused {
				Fails(t, err, want, "Options.TextColumn")
				continue
			}
			OK(t, err)
			c.Close()
			if wanted := want != "" && unit == ""; (len(c.Notes) == 1) != wanted || wanted && !strings.Contains(c.Notes[0], want) {
				t.Errorf("%.20q as %q: %q", text, unit, c.Notes)
			}
		}
	}
}

func TestAFolderAsPeopleHaveIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems allow only Unicode in names")
	}
	root := filepath.Join(t.TempDir(), "d\xe9j\xe0")
	OK(t, os.MkdirAll(filepath.Join(root, "\xff"), 0o700))
	for name, text := range map[string]string{"\xff/caf\xe9.txt": "a", "logo.png": "\x89PNG\r\n\x1a\n\x00\x00", "z.md": "b"} {
		OK(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	c, err := Read(t.Context(), []string{root}, &Options{Document: PerFile})
	if got := described(t, c, err); got != "z.md=b caf%E9.txt=a" || len(c.Notes) != 1 || !strings.Contains(c.Notes[0], "logo.png") {
		t.Errorf("%s, %q", got, c.Notes)
	}
	c, err = Read(t.Context(), []string{root}, &Options{Include: []string{"*.txt"}})
	if got := described(t, c, err); got != "caf%E9.txt:1=a" || c.Notes != nil {
		t.Errorf("%s, %q", got, c.Notes)
	}
}

func TestOneWordInSeveralSpellings(t *testing.T) {
	if got := split(Words, "ΟΔΟΣ οδος\u200e, \u202bΟδος\u202c ΣΑΣ."); !slices.Equal(got, []string{"οδος", "οδος", "οδος", "σας"}) {
		t.Errorf("%q", got)
	}
}

// The first answers are those of Python's jieba 0.42.1.
func TestJieba(t *testing.T) {
	const text = "黛玉听了，便问紫鹃：我们在杭研大厦用iPhone看云计算。"
	if got := strings.Join(split(Jieba, text), " "); got != "黛玉 听 了 便 问 紫鹃 我们 在 杭研 大厦 用 iphone 看云 计算" {
		t.Error(got)
	}
	tokens := Must((&Options{Tokens: Jieba, Dictionary: []string{"云计算", "杭研大厦 10 n"}, StopWords: []string{"用", "IPHONE"}}).Split(text))
	if got := strings.Join(tokens, " "); !strings.HasSuffix(got, "在 杭研大厦 看 云计算") {
		t.Error(got)
	}
	_, err := (&Options{Dictionary: []string{"云计算"}}).Split(text)
	Fails(t, err, "Options.Tokens=jieba")
}

func FuzzColumns(f *testing.F) {
	f.Add("id,text\n1,\"a\nb\"\n")
	f.Add(`{"id": 1, "text": ["a"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse(t.Context(), strings.NewReader(text), &Options{TextColumn: "text", IDColumn: "id", KeepStarts: true}); err == nil {
			if described(t, c, nil); len(c.Starts) != c.Documents() {
				t.Errorf("%d starts for %d documents", len(c.Starts), c.Documents())
			}
		}
	})
}
