package model

import "gonum.org/v1/gonum/mat"

// Progress describes a run after an epoch.
type Progress struct {
	Epoch int
	// Expected is how many epochs the run is likely to take, or 0 if that is not known.
	Expected int
	// Loss is the error as a share of the matrix's squared norm, or any other loss as its mean
	// for a row, or that of word vectors.
	Loss float64
}

// Epoch is a run between two epochs, as a monitor sees it. It is valid until the monitor returns.
type Epoch struct {
	Progress
	// Network returns the network as it stands, which costs a pass over the matrix. Later epochs do not change it.
	Network func() (*Autoencoder, error)
	// Keep makes this epoch's network the result of the run, unless a later one is kept.
	Keep func() error
	// KeepIfBest calls Keep if the run's loss on those rows is the least so far, and returns the number of the
	// epoch that is kept. A checkpoint holds what it has found.
	KeepIfBest func(rows mat.Matrix) (kept int, err error)
}
