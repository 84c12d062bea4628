package output

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestAFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	path := File(t, "result", "old")
	Fails(t, Write(path, func(w io.Writer) error {
		Must(w.Write(make([]byte, 1<<20)))
		return errors.New("no space left")
	}), path, "no space left")
	if contents, files := Must(os.ReadFile(path)), Must(os.ReadDir(filepath.Dir(path))); string(contents) != "old" || len(files) != 1 {
		t.Fatalf("left %q and %v", contents, files)
	}
}

func TestCheckRefusesWhatCannotBeWritten(t *testing.T) {
	folder := t.TempDir()
	OK(t, Check(filepath.Join(folder, "new")))
	Fails(t, Check(folder), "folder")
	Fails(t, Check(filepath.Join(folder, "missing", "new")), "cannot write")
}
