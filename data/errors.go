package data

import (
	"errors"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// The kinds of error about a matrix, for errors.Is. Any package may return them.
var (
	ErrInvalid  = errors.New("the matrix is not valid")         // its shape, an index, or a value that is not finite
	ErrValues   = errors.New("the matrix's values do not suit") // all zeros, out of range, or negative for counts
	ErrMismatch = errors.New("the matrix does not match")       // a model's columns, or another matrix's rows
)

// MemoryError is a job that was refused because it would not fit. Its Need and Have are in bytes.
// Any package may return a pointer to one.
type MemoryError = memory.Shortage
