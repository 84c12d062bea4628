//go:build !mpi

package mpi

import "github.com/lowrank-go/lowrank/internal/processes"

// Join leaves this process alone.
func Join() (t *processes.Communicator, finalize func()) { return nil, func() {} }
