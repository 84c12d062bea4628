package main

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// roles has, for each command, its operands and the flags that read and write. An operand is named by its number.
var roles = map[string]struct {
	operands      int
	reads, writes string
}{
	"compare":   {2, "init model classes holdout row-names column-names", "report csv chart output"},
	"train":     {2, "init row-names column-names", "output"},
	"inspect":   {2, "row-names column-names", ""},
	"encode":    {2, "row-names column-names", "output"},
	"decode":    {2, "row-names column-names", "output"},
	"export":    {1, "", "output"},
	"recommend": {2, "init model test only exclude row-names column-names", "output save"},
	"predict":   {1, "init model test row-names column-names", "output save"},
	"derive":    {1, "init model row-names column-names", "output"},
	"cocluster": {1, "init row-names column-names", "report"},
	"count":     {2, "stop-words dictionary", "output"},
	"embed":     {2, "add-to stop-words dictionary", "output"},
	"similar":   {1, "row-names column-names", ""},
	"score":     {2, "similarity analogy row-names column-names", ""},
}

func TestEveryFlagThatNamesAFileHasARole(t *testing.T) {
	for _, command := range (&app{}).root().Commands() {
		if command.IsAdditionalHelpTopicCommand() {
			continue
		}
		var got []string
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if kind, _ := pflag.UnquoteUsage(f); strings.Contains(strings.ToLower(kind), "file") || kind == "model" {
				got = append(got, f.Name)
			}
		})
		role := roles[command.Name()]
		want := strings.Fields(role.reads + " " + role.writes)
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s names files by %s, and the test knows %s", command.Name(), got, want)
		}
	}
}

// refusal checks the files of a call, in which the places are operands by their numbers, or flags.
func refusal(t *testing.T, name string, files map[string]string) error {
	a := &app{}
	command, _, _ := a.root().Find([]string{name})
	operands := []string{"first", "second"}[:roles[name].operands]
	for place, path := range files {
		if place[0] <= '9' {
			operands[place[0]-'1'] = path
		} else {
			OK(t, command.Flags().Set(place, path))
		}
	}
	err := a.checkFiles(command, operands)
	if _, wrongCall := errors.AsType[usageError](err); err != nil && !wrongCall {
		t.Fatal(err)
	}
	return err
}

func TestNoOutputOfAnyCommandCostsAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	OK(t, os.MkdirAll("folder/below", 0o700))
	for _, name := range []string{"in.csv", "in.html", "linked.csv", "folder/shard.csv", "m.checkpoint"} {
		OK(t, os.WriteFile(name, nil, 0o600))
	}
	for link, target := range map[string]string{
		"alias.csv": "in.csv", "alias.html": "in.html", "folder/link.csv": "../linked.csv", "folder/loop": ".",
		"way": "folder/below", "into.csv": "folder/shard.csv",
	} {
		if os.Symlink(target, link) != nil {
			t.Skip("needs symbolic links")
		}
	}
	mayUpdate := map[string]bool{"train init output": true, "recommend init save": true, "predict init save": true, "embed add-to output": true}
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		role := roles[name]
		reads, writes := slices.Concat([]string{"1", "2"}[:role.operands], strings.Fields(role.reads)), strings.Fields(role.writes)
		for _, write := range writes {
			extension := ".csv"
			if write == "report" {
				extension = ".html"
			}
			expect := func(refused bool, other, path, written string) {
				t.Helper()
				if err := refusal(t, name, map[string]string{other: path, write: written}); (err != nil) != refused {
					t.Errorf("%s with %s=%s and --%s %s: %v", name, other, path, write, written, err)
				}
			}
			in := "in" + extension
			for _, read := range reads {
				expect(false, read, in, "out"+extension)
				for _, spelling := range []string{in, "folder/../" + in, Must(filepath.Abs(in)), "alias" + extension} {
					expect(!mayUpdate[name+" "+read+" "+write], read, in, spelling)
				}
				expect(false, read, "folder", "out"+extension)
				for _, inside := range []string{"folder/shard.csv", "folder/new.csv", "way/new.csv", "linked.csv", "into.csv"} {
					if extension == ".csv" {
						expect(true, read, "folder", inside)
					}
				}
				if name == "train" {
					expect(true, read, "m.checkpoint", "m")
					expect(false, read, "folder", "folder/m.safetensors")
				}
			}
			for _, other := range writes {
				if other != write && other != "report" && other != "output" {
					expect(true, other, "new"+extension, "./new"+extension)
				}
			}
		}
	}
	Fails(t, refusal(t, "compare", map[string]string{"1": "folder", "chart": "rank=folder/new.png"}), "input folder")
}
