//go:build !mpi

package mpi

import "github.com/lowrank-go/lowrank/internal/plumbing/team"

// Join leaves this process alone.
func Join() (t *team.Team, finalize func()) { return nil, func() {} }
