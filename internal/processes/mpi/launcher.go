// Package mpi joins the processes that mpirun or srun has started, in a build with the tag mpi.
package mpi

import (
	"os"
	"strconv"
)

// launchers has the variables that give a process its number and their count. The innermost launcher comes first,
// since its processes inherit the variables of a job around it.
var launchers = []struct{ index, size string }{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{"PMI_RANK", "PMI_SIZE"},
	{"PMI_ID", ""}, // MPICH's mpiexec -pmi-port does not say how many
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
}

// Launched returns this process's number, from 0, if a launcher says that it is one of several.
func Launched() (index int, several bool) {
	for _, l := range launchers {
		index, err := strconv.Atoi(os.Getenv(l.index))
		if err == nil {
			size, _ := strconv.Atoi(os.Getenv(l.size)) // unset is 0
			return index, size > 1 || l.size == ""
		}
	}
	return 0, false
}
