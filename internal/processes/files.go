package processes

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// The state of a job is one file for each process, which need share no disk. All first write theirs under
// a pending name. The leader then renames its own, which decides that this state is the saved one,
// and the others follow. So whenever they are killed, each has a file that goes with the leader's.

const pending = ".new"

// Path returns this process's file of the state at path. The leader's is path itself.
func (t *Communicator) Path(path string) string {
	if t.Leads() {
		return path
	}
	return fmt.Sprintf("%s.%d", path, t.index+1)
}

// Files lists all that this process may write or remove for the state at path.
func (t *Communicator) Files(path string) []string {
	if t == nil {
		return []string{path}
	}
	return []string{t.Path(path), t.Path(path) + pending}
}

// Save replaces the state at path in all processes, or in none. save writes one file whole or not at all.
func (t *Communicator) Save(path string, save func(path string) error) error {
	path = t.Path(path)
	if t == nil {
		return save(path)
	}
	err := t.Agree(save(path + pending))
	for _, turn := range []bool{t.Leads(), !t.Leads()} {
		if err != nil {
			break
		}
		if turn {
			err = os.Rename(path+pending, path)
		}
		err = t.Agree(err)
	}
	return err
}

// Load opens the state at path. open returns a stamp, which only the files of one state share.
func (t *Communicator) Load(path string, open func(path string) (stamp string, err error)) error {
	var stamp string
	var err error
	path = t.Path(path)
	if t.Leads() {
		stamp, err = open(path)
	}
	if err = t.Agree(err); err != nil {
		return err
	}
	stamps, err := Gather(t, stamp)
	if err != nil || t.Leads() {
		return t.Agree(err)
	}
	if stamp, err = open(path); err == nil && stamp == stamps[0] {
		return t.Agree(nil)
	}
	if stamp, failed := open(path + pending); failed == nil && stamp == stamps[0] {
		return t.Agree(os.Rename(path+pending, path))
	}
	err = cmp.Or(err, fmt.Errorf("%s is from another moment than the first process's file", path))
	return t.Agree(fmt.Errorf("%w; each process must find the file that it wrote", err))
}

// Remove deletes this process's files of the state at path, if it has any. It needs no other process.
func (t *Communicator) Remove(path string) error {
	if t != nil {
		_ = os.Remove(t.Path(path) + pending) // there seldom is one
	}
	if err := os.Remove(t.Path(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
