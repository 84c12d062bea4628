package output

import (
	"io"

	"github.com/natefinch/atomic"
)

func replace(path string, write func(io.Writer) error) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(write(writer)) }()
	return atomic.WriteFile(path, reader)
}
