// Package safetensors reads and writes lowrank's safetensors files: named arrays, with a kind,
// a format version and JSON values in the metadata.
package safetensors

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	codec "github.com/nlpodyssey/safetensors"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/nanjson"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
)

// The kinds of error about a file's contents.
var (
	ErrOtherKind = errors.New("the file is of another kind")
	ErrDamaged   = errors.New("the file is damaged")
	ErrNewer     = errors.New("the file is of a newer format version")
)

// Format names a kind of file and the newest version of it.
type Format struct {
	Kind    string
	Version int
}

// File is the contents of one file. Its methods keep the first fault, for Err or Save to report.
type File struct {
	format   Format
	tensors  map[string]codec.TensorView
	metadata map[string]string
	err      error
}

// New returns an empty File.
func New(format Format) *File {
	return &File{format: format, tensors: map[string]codec.TensorView{}, metadata: map[string]string{
		"format": "lowrank-" + format.Kind, "format_version": strconv.Itoa(format.Version),
	}}
}

// Version is that of the file's format.
func (f *File) Version() int { return f.format.Version }

// Detect reports whether a file that starts with head may be safetensors: a length, then JSON.
func Detect(head []byte) bool {
	return len(head) > 9 && string(head[4:10]) == "\x00\x00\x00\x00{\""
}

// HeaderLength reads the number that a file starts with, and reports whether a header can be that long.
func HeaderLength(r io.Reader) (length int64, possible bool) {
	const mostBytes = 100 << 20 // as the format has it
	var claimed uint64
	err := binary.Read(r, binary.LittleEndian, &claimed)
	return int64(claimed), err == nil && claimed <= mostBytes
}

// IsForeign reports whether a file has a whole header, and one that names no Format of ours. It reads no tensor.
func IsForeign(r io.Reader) bool {
	length, possible := HeaderLength(r)
	if !possible {
		return false
	}
	header, err := io.ReadAll(io.LimitReader(r, length))
	isWhole := err == nil && bytes.HasSuffix(bytes.TrimSpace(header), []byte("}"))
	return isWhole && !bytes.Contains(header, []byte(`"lowrank-`))
}

// Open reads a file of that format, of its version or an earlier one.
func Open(path string, format Format) (*File, error) {
	if info, err := os.Stat(path); err == nil {
		if err := memory.Check(path, float64(info.Size())); err != nil {
			return nil, err
		}
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decode(path, contents, format)
}

// Read is Open for a stream.
func Read(r io.Reader, format Format) (*File, error) {
	room := memory.Free() / 3 // the buffer grows by copying
	contents, err := io.ReadAll(io.LimitReader(r, int64(min(room, 1<<62))))
	if err != nil {
		return nil, err
	}
	if err := memory.Check("the stream", 2*float64(len(contents))); err != nil {
		return nil, err
	}
	return decode("the stream", contents, format)
}

// decode calls the contents by that path.
func decode(path string, contents []byte, format Format) (*File, error) {
	if !Detect(contents) {
		return nil, fault.Errorf(ErrOtherKind, "%s is not a lowrank %s, or is truncated; train.Fit makes one", path, format.Kind)
	}
	f := &File{format: format, tensors: map[string]codec.TensorView{}}
	if err := f.parse(contents); err != nil {
		return nil, fault.Errorf(ErrDamaged, "%s is truncated or damaged (%w); copy or make it again", path, err)
	}
	version, err := strconv.Atoi(f.metadata["format_version"])
	switch {
	case f.metadata["format"] == "lowrank-checkpoint" && format.Kind != "checkpoint":
		return nil, fault.Errorf(ErrOtherKind, "%s is the checkpoint of an unfinished run; Checkpoint.Resume finishes it", path)
	case f.metadata["format"] != "lowrank-"+format.Kind || err != nil || version < 1:
		return nil, fault.Errorf(ErrOtherKind, "%s is a safetensors file but not a lowrank %s", path, format.Kind)
	case version > format.Version:
		return nil, fault.Errorf(ErrNewer, "%s has %s format version %d, which is newer than this lowrank reads (%d); upgrade lowrank",
			path, format.Kind, version, format.Version)
	}
	f.format.Version = version
	return f, nil
}

func (f *File) parse(contents []byte) error {
	_, header, err := codec.ReadMetadata(contents)
	if err != nil {
		return err
	}
	tensors, err := codec.Deserialize(contents)
	if err != nil {
		return err
	}
	for _, t := range tensors.Tensors() {
		f.tensors[t.Name] = t.TensorView
	}
	f.metadata = header.Metadata()
	return f.verify()
}

// Save writes the file whole or not at all.
func (f *File) Save(path string) error {
	if f.err != nil {
		return f.err
	}
	return output.Write(path, f.Write)
}

// Write is Save for a stream.
func (f *File) Write(w io.Writer) error {
	if f.err != nil {
		return f.err
	}
	f.metadata[checksumKey] = f.checksum()
	return codec.SerializeToWriter(f.tensors, f.metadata, w)
}

// Err returns the first fault met.
func (f *File) Err() error { return f.err }

func (f *File) fail(name string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%q: %w", name, err)
	}
}

// Has reports whether there is a tensor or a metadata value of that name.
func (f *File) Has(name string) bool {
	_, tensor := f.tensors[name]
	_, value := f.metadata[name]
	return tensor || value
}

// maxMetadataBytes keeps the header under the 100 MB that safetensors readers accept.
const maxMetadataBytes = 8 << 20

// PutJSON stores a value in the metadata or, if it is very long, as a tensor of bytes.
func PutJSON[V any](f *File, name string, value V) {
	text, err := nanjson.Marshal(value)
	f.fail(name, err)
	if len(text) <= maxMetadataBytes {
		f.metadata[name] = string(text)
		return
	}
	PutBytes(f, name, text)
}

// PutBytes stores a tensor of bytes.
func PutBytes(f *File, name string, contents []byte) {
	view, err := codec.NewTensorView(codec.U8, []uint64{uint64(len(contents))}, contents)
	f.fail(name, err)
	f.tensors[name] = view
}

// GetBytes views what PutBytes stored, or is nil.
func GetBytes(f *File, name string) []byte { return f.tensors[name].Data() }

// GetJSON fills value from what PutJSON stored.
func GetJSON[V any](f *File, name string, value *V) {
	text := []byte(f.metadata[name])
	if view, found := f.tensors[name]; found {
		text = view.Data()
	}
	f.fail(name, nanjson.Unmarshal(text, value))
}

func dtype[T kernel.Float]() codec.DType {
	if kernel.SizeOf[T]() == 4 {
		return codec.F32
	}
	return codec.F64
}

func put[T kernel.Float](f *File, name string, values []T, shape ...uint64) {
	view, err := codec.NewTensorView(dtype[T](), shape, raw.Bytes(values))
	f.fail(name, err)
	f.tensors[name] = view
}

// PutMatrix stores d, without copying it if it is contiguous.
func PutMatrix[T kernel.Float](f *File, name string, d kernel.Dense[T]) {
	put(f, name, d.Contiguous().Data[:d.Rows*d.Cols], uint64(d.Rows), uint64(d.Cols))
}

// PutVector stores values, unless there are none.
func PutVector(f *File, name string, values []float64) {
	if len(values) > 0 {
		put(f, name, values, uint64(len(values)))
	}
}

func get[T kernel.Float](f *File, name string, dimensions int) (values []T, shape []uint64) {
	view, found := f.tensors[name]
	if !found || view.DType() != dtype[T]() || len(view.Shape()) != dimensions || view.DataLen() == 0 {
		f.fail(name, fmt.Errorf("no such tensor of type %s with %d dimensions", dtype[T](), dimensions))
		return nil, make([]uint64, dimensions)
	}
	values = raw.Numbers[T](view.Data())
	if !kernel.Finite(values) {
		f.fail(name, errors.New("it holds NaN or infinity"))
	}
	return values, view.Shape()
}

// GetMatrix views a stored matrix of finite numbers.
func GetMatrix[T kernel.Float](f *File, name string) kernel.Dense[T] {
	values, shape := get[T](f, name, 2)
	return kernel.Shape(values, int(shape[0]), int(shape[1]))
}

// GetVector views a stored vector of finite numbers, or returns nil if there is none.
func GetVector(f *File, name string) []float64 {
	if !f.Has(name) {
		return nil
	}
	values, _ := get[float64](f, name, 1)
	return values
}

// PutIndices stores whole numbers, unless there are none.
func PutIndices(f *File, name string, values []int32) {
	if len(values) == 0 {
		return
	}
	view, err := codec.NewTensorView(codec.I32, []uint64{uint64(len(values))}, raw.Bytes(values))
	f.fail(name, err)
	f.tensors[name] = view
}

// GetIndices views what PutIndices stored, or returns nil if there is none.
func GetIndices(f *File, name string) []int32 {
	view, found := f.tensors[name]
	if !found {
		return nil
	}
	if view.DType() != codec.I32 || view.DataLen() == 0 {
		f.fail(name, errors.New("it holds no whole numbers of 32 bits"))
		return nil
	}
	return raw.Numbers[int32](view.Data())
}
