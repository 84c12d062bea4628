package safetensors

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

const (
	checksumKey    = "checksum"
	checksumPrefix = "crc32c:"
)

// checksum covers the other metadata and the tensors, in order of name, and not their places in
// the file, so that it holds when another tool saves them again.
func (f *File) checksum() string {
	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	for _, name := range slices.Sorted(maps.Keys(f.metadata)) {
		if name != checksumKey {
			_, _ = fmt.Fprintf(hash, "%s\x00%s\x00", name, f.metadata[name]) // a hash cannot fail
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.tensors)) {
		tensor := f.tensors[name]
		_, _ = fmt.Fprintf(hash, "%s\x00%s\x00%d\x00", name, tensor.DType(), tensor.Shape())
		_, _ = hash.Write(tensor.Data())
	}
	return fmt.Sprintf("%s%08x", checksumPrefix, hash.Sum32())
}

// verify passes a file from before there were checksums, but not one whose checksum has lost its name.
func (f *File) verify() error {
	for name, value := range f.metadata {
		if (name == checksumKey || strings.HasPrefix(value, checksumPrefix)) && (name != checksumKey || value != f.checksum()) {
			return errors.New("its checksum does not match")
		}
	}
	return nil
}
