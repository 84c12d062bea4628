// Package mpi makes a team of the processes that mpirun or srun has started, in a build with the tag mpi.
package mpi

import (
	"cmp"
	"os"
	"strconv"
)

// Launched returns this process's number, from 0, if a launcher says that it is one of several.
func Launched() (index int, several bool) {
	number := func(names ...string) (n int) {
		for _, name := range names {
			value, _ := strconv.Atoi(os.Getenv(name)) // unset is 0
			n = cmp.Or(n, value)
		}
		return n
	}
	return number("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"), number("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS") > 1
}
