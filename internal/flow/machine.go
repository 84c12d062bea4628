package flow

import (
	"reflect"
	"runtime"

	"gorgonia.org/gorgonia"
)

// newMachine compiles the graph, and returns a function that runs it once on gorgonia's tape machine.
//
// The machine's RunAll locks a thread for CUDA's sake, and then waits for another to do the work. Waking the two takes
// longer than a small step does on many cores. Its Run stays on the calling goroutine.
func newMachine(graph *gorgonia.ExprGraph) (run func() error) {
	machine := gorgonia.NewTapeMachine(graph)
	// The finalizer too serves only CUDA. It lies on a cycle through our ops, so with it no graph would ever be freed.
	runtime.SetFinalizer(machine, nil)
	tape := tapeOf(machine.Prog(), machine.Run)
	return func() error {
		machine.Reset()
		return machine.Run(tape)
	}
}

// tapeOf returns all of a program's instructions, in the type that Run takes. gorgonia exports neither them nor that type.
func tapeOf[Program, Tape any](program *Program, _ func(Tape) error) Tape {
	field := reflect.ValueOf(program).Elem().FieldByName("instructions")
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface().(Tape)
}
