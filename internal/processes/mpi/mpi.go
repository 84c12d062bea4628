//go:build mpi

package mpi

/*
#cgo pkg-config: ompi-c
#include <mpi.h>

static void join(int *index, int *size, int *neighbours) {
	int provided;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
	if (provided < MPI_THREAD_SERIALIZED) MPI_Abort(MPI_COMM_WORLD, 1);
	MPI_Comm_rank(MPI_COMM_WORLD, index);
	MPI_Comm_size(MPI_COMM_WORLD, size);
	MPI_Comm machine;
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
	MPI_Comm_size(machine, neighbours);
	MPI_Comm_free(&machine);
}

static void add(void *numbers, int count, int width) {
	MPI_Datatype type = width == 1 ? MPI_UINT8_T : width == 4 ? MPI_FLOAT : MPI_DOUBLE;
	MPI_Allreduce(MPI_IN_PLACE, numbers, count, type, MPI_SUM, MPI_COMM_WORLD);
}
*/
import "C"

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// pieceBytes bounds the buffers that MPI takes for a sum, and keeps its count within an int.
const pieceBytes = 8 << 20

// Join returns the processes that were launched together. finalize waits for all of them.
// No call returns an error: MPI's own handler ends the whole job.
func Join() (t *processes.Communicator, finalize func()) {
	if _, several := Launched(); !several { // MPI would start a daemon just for this process
		return nil, func() {}
	}
	var index, size, neighbours C.int
	joined, finishing, finished := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		runtime.LockOSThread() // the thread that initialises MPI has to finalise it
		C.join(&index, &size, &neighbours)
		close(joined)
		<-finishing
		C.MPI_Finalize()
		close(finished)
	}()
	<-joined
	memory.Processes = int(neighbours)
	return processes.New(int(index), int(size), add), func() {
		close(finishing)
		<-finished
	}
}

func add(numbers []byte, width int) {
	for piece := range slices.Chunk(numbers, pieceBytes) {
		C.add(unsafe.Pointer(&piece[0]), C.int(len(piece)/width), C.int(width))
	}
}
