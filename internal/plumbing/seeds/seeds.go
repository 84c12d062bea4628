// Package seeds turns the seed of some settings, where zero means the default, into the one that is used.
package seeds

import "math"

// Zero is the setting that asks for the seed 0.
const Zero uint64 = math.MaxUint64

// Of returns the seed that a setting stands for.
func Of(setting uint64) uint64 {
	switch setting {
	case 0:
		return 1
	case Zero:
		return 0
	}
	return setting
}

// Setting undoes Of.
func Setting(seed uint64) uint64 {
	if seed == 0 {
		return Zero
	}
	return seed
}
