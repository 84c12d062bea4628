//go:build !linux

package memory

import "math"

func adviseHugePages([]byte) {}

func freeAddresses() float64 { return math.Inf(1) }
