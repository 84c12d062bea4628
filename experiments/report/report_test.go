package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/experiments"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func checkPage(t *testing.T, page string, charts int, phrases ...string) {
	t.Helper()
	for _, phrase := range append(phrases, "&lt;script&gt;", "&lt;b&gt;", "=1+1", "神") {
		if !strings.Contains(page, phrase) {
			t.Errorf("the page lacks %q", phrase)
		}
	}
	if live := regexp.MustCompile(`<script|<b>x|(src|href)="[^d]|NaN|ZgotmplZ`).FindString(regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(page, "")); live != "" {
		t.Errorf("the page has %q", live)
	}
	figures := regexp.MustCompile(`(?s)<figure>(<svg.*?</svg>)`).FindAllStringSubmatch(page, -1)
	if len(figures) != charts {
		t.Errorf("%d charts, want %d", len(figures), charts)
	}
	for _, figure := range figures {
		var err error
		for decoder := xml.NewDecoder(strings.NewReader(figure[1])); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("a chart is not well formed: %v", err)
		}
	}
}

func TestLabelsStayText(t *testing.T) {
	x := Rows([]float64{3, 0, 1}, []float64{0, 2, 0}, []float64{1, 0, 4})
	m := Must(Stored(x, 0).WithLabels([]string{"<script>", "=1+1", ""}, []string{"神", "<b>x", "a\x00\nb"}))
	source := Source{Name: "<script>", Command: "lowrank compare '<script>'", Versions: "lowrank 1"}

	// Rank 3 leaves no error, which a log axis must survive.
	grid := experiments.Grid{Ranks: []int{1, 3}, Axes: []experiments.Axis{linearAndReLU}, Settings: train.Settings{Epochs: 5}}
	c := Must(grid.Run(t.Context(), m))
	var page strings.Builder
	OK(t, Comparison(t.Context(), &page, c, source))
	checkPage(t, strings.ReplaceAll(page.String(), "&#43;", "+"), 7, c.Verdict(), "lowrank compare")

	page.Reset()
	OK(t, Coclusters(&page, Must(experiments.Cocluster(t.Context(), m, 2, 3, nil)), source))
	checkPage(t, strings.ReplaceAll(page.String(), "&#43;", "+"), 2, "2 row clusters by 3")
}

func TestEveryChartCanBeSavedAlone(t *testing.T) {
	grid := experiments.Grid{Ranks: []int{train.AutoRank, 2}, Seeds: []uint64{1, 2}, Settings: train.Settings{Epochs: 3}}
	grid.Axes = append(grid.Axes, experiments.Vary(func(s *train.Settings, o model.Optimizer) { s.Optimizer = o }, train.Newton, train.Adam))
	grid.Classes = slices.Repeat([]string{"a", "<b>"}, 20)
	c := Must(grid.Run(t.Context(), Counts(Seeded(1), 40, 12, 5)))
	c.Picture = [2]int{3, 4}
	seen := map[string]string{}
	for _, name := range Charts() {
		var vector, raster bytes.Buffer
		OK(t, WriteChart(t.Context(), &vector, c, name, ".svg"))
		OK(t, xml.Unmarshal(vector.Bytes(), new(struct{})))
		OK(t, WriteChart(t.Context(), &raster, c, name, ".png"))
		if other, same := seen[raster.String()]; same {
			t.Errorf("%s looks like %s", name, other)
		}
		seen[raster.String()] = name
		if size := Must(png.Decode(&raster)).Bounds().Size(); min(size.X, size.Y) < 200 {
			t.Errorf("%s has the size %v", name, size)
		}
	}
}
