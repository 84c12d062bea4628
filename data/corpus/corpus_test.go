package corpus

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func read(t *testing.T, text string) *Corpus {
	t.Helper()
	c, err := Read(t.Context(), []string{File(t, "text.txt", text)}, nil)
	OK(t, err)
	t.Cleanup(c.Close)
	return c
}

func checkPairs(t *testing.T, c *Corpus, want map[string]float64) {
	t.Helper()
	m := Must(c.ByWindow(t.Context(), 1))
	for pair, count := range want {
		a, b, _ := strings.Cut(pair, "-")
		Near(t, pair, m.At(slices.Index(c.Words, a), slices.Index(c.Words, b)), count, 0)
	}
	if Same(t, "transpose", m.T(), m, 0); m.NonZeros() != 2*len(want) {
		t.Fatalf("%d entries", m.NonZeros())
	}
}

func TestThreeSentences(t *testing.T) {
	c := read(t, "\ufeffI love playing football.\r\n\r\nI love playing tennis.\r\nYou love playing football.")
	m := Must(c.ByDocument(t.Context()))
	for word, want := range map[string][]float64{"love": {1, 1, 1}, "playing": {1, 1, 1}, "football": {1, 0, 1}, "tennis": {0, 1, 0}} {
		Same(t, word, Vector(mat.Col(nil, slices.Index(c.Words, word), m)...), Vector(want...), 0)
	}
	if labels, _ := m.Labels(); !strings.HasSuffix(labels[1], "text.txt:3") {
		t.Fatalf("labels %q", labels)
	}
	checkPairs(t, c, map[string]float64{"love-playing": 3, "i-love": 2, "playing-football": 2, "playing-tennis": 1, "you-love": 1})
}

func TestALongLineIsNotCut(t *testing.T) {
	c := read(t, strings.Repeat("a b ", 50000)+strings.Repeat("c d ", 500))
	if c.Tokens != 101000 || c.Documents() != 1 {
		t.Fatalf("%d tokens in %d documents", c.Tokens, c.Documents())
	}
	checkPairs(t, c, map[string]float64{"a-b": 99999, "b-c": 1, "c-d": 999})
}

func TestTokens(t *testing.T) {
	dragons := strings.Repeat("龙", 33)
	for tokens, want := range map[Tokens]string{
		Words:      "don't|stop|3.14|café|full|神兽|t恤|" + dragons,
		Whitespace: "Don’t|stop—3.14,|(Cafe\u0301)|ＦＵＬＬ|神兽，T恤|" + dragons,
	} {
		if got := strings.Join(split(tokens, "Don’t stop—3.14, (Cafe\u0301) ＦＵＬＬ\u3000神兽，T恤 "+dragons), "|"); got != want {
			t.Errorf("%s: %s", tokens, got)
		}
	}
	if got := strings.Join(split(Chars, "神兽，A b"), "|"); got != "神|兽|a|b" {
		t.Errorf("chars: %s", got)
	}
	_, err := Parse(t.Context(), strings.NewReader("今天天气很好，我们一起去公园散步。"), nil)
	Fails(t, err, "unsegmented", "Options.Tokens=jieba")
	Must(Parse(t.Context(), strings.NewReader("今天天气很好，我们一起去公园散步。"), &Options{Tokens: Words})).Close()
	if got := strings.Join(split(Jieba, "气温25℃，加½杯水"), "|"); got != "气温|25|加|½|杯水" {
		t.Errorf("signs: %s", got)
	}
}

func TestWindowsAgreeWithAPlainCount(t *testing.T) {
	defer func(was int64) { chunkIDs = was }(chunkIDs)
	path := filepath.Join(t.TempDir(), "text.txt")
	rapid.Check(t, func(t *rapid.T) {
		text := "a a " + rapid.StringMatching(`([a-h] |\n){0,60}`).Draw(t, "text")
		window, byDistance := rapid.IntRange(1, 6).Draw(t, "window"), rapid.Bool().Draw(t, "byDistance")
		chunkIDs = rapid.Int64Range(1, 70).Draw(t, "chunk")
		OK(t, os.WriteFile(path, []byte(text), 0o600))
		c := Must(Read(context.Background(), []string{path}, &Options{MinCount: 2, MaxVocabulary: 5}))
		defer c.Close()

		n := len(c.Words)
		want := data.NewBuilder(0)
		for line := range strings.Lines(text) {
			kept := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return !slices.Contains(c.Words, word) })
			for i := range kept {
				for j := range kept {
					distance, weight := max(i-j, j-i), 1.0
					if byDistance {
						weight /= float64(distance)
					}
					if distance > 0 && distance <= window {
						want.Add(slices.Index(c.Words, kept[i]), slices.Index(c.Words, kept[j]), weight)
					}
				}
			}
		}
		Same(t, "counts", Must(c.pairs(context.Background(), window, byDistance)), Must(want.Build(n, n)), 1e-12)
	})
}

func TestFoldersAndFaults(t *testing.T) {
	folder := filepath.Dir(File(t, "b.txt", "two"))
	OK(t, os.WriteFile(filepath.Join(folder, "a.txt"), []byte("one"), 0o600))
	OK(t, os.WriteFile(filepath.Join(folder, ".hidden"), []byte("\x00"), 0o600))
	c := Must(Read(t.Context(), []string{folder}, nil))
	defer c.Close()
	if !slices.Equal(c.Words, []string{"one", "two"}) {
		t.Fatalf("words %q", c.Words)
	}
	_, err := Read(t.Context(), []string{folder}, &Options{MinCount: 2})
	Fails(t, err, "Options.MinCount")
	_, err = Read(t.Context(), []string{File(t, "latin.txt", "fine\ncaf\xe9\n")}, nil)
	Fails(t, err, "latin.txt", "line 2", "Options.Encoding")
}

func FuzzTokens(f *testing.F) {
	f.Add("Don’t stop—3.14, 神兽，T恤")
	f.Fuzz(func(t *testing.T, text string) {
		for _, tokens := range []Tokens{Words, Whitespace, Chars} {
			if slices.Contains(split(tokens, text), "") {
				t.Fatalf("%s gives an empty token", tokens)
			}
		}
	})
}

func TestColourCodesAreNoted(t *testing.T) {
	for text, want := range map[string]int{"a \x1b[33mred\x1b[m word\n": 1, "a [33m word\n": 0} {
		c := Must(Parse(t.Context(), strings.NewReader(text), nil))
		if c.Close(); len(c.Notes) != want || want > 0 && !strings.Contains(c.Notes[0], "colour codes") {
			t.Errorf("%q has the notes %q", text, c.Notes)
		}
	}
}

// The tokens are those of Python's jieba 0.42.1, in lower case and without punctuation; but it spells out words such as café.
func TestLatinWordsInChineseText(t *testing.T) {
	for _, c := range []struct {
		options    Options
		text, want string
	}{
		{Options{Tokens: Jieba}, "Tesla股价上涨 web超时 Linux光盘", "tesla 股价 上涨 web 超时 linux 光盘"},
		{Options{Tokens: Jieba}, "Python3.11发布 我用C++和C#，A股涨了3.5%", "python3.11 发布 我用 c++ 和 c# a股 涨 了 3.5%"},
		{Options{Tokens: Jieba}, "喝café咖啡", "喝 café 咖啡"},
		{Options{Tokens: JiebaKnown}, "我用Linux光盘", "我 用 linux 光盘"},
		{Options{Tokens: Jieba, Dictionary: []string{"QX-7 100 n", "创新办 brand"}}, "创新办有三台QX-7水泵", "创新办 有 三台 qx-7 水泵"},
	} {
		if got := strings.Join(Must(c.options.Split(c.text)), " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func FuzzChinese(f *testing.F) {
	f.Add("Tesla股价caféC++ 3.5%", "创新办 brand")
	f.Fuzz(func(t *testing.T, text, entry string) {
		tokens, err := (&Options{Tokens: Jieba, Dictionary: []string{entry}}).Split(text)
		if err == nil && slices.Contains(tokens, "") {
			t.Fatalf("an empty token in %q", tokens)
		}
	})
}

func split(tokens Tokens, text string) []string { return Must((&Options{Tokens: tokens}).Split(text)) }
