package main

import (
	"errors"
	"runtime"
	"syscall"
)

// closedPipe reports whether a write failed because its reader has gone.
func closedPipe(err error) bool {
	const brokenPipe, noData syscall.Errno = 109, 232 // of Windows, where syscall.EPIPE is never returned
	if runtime.GOOS == "windows" {
		return errors.Is(err, brokenPipe) || errors.Is(err, noData)
	}
	return errors.Is(err, syscall.EPIPE)
}
