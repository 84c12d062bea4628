package model

import "errors"

// nonnegative is NMF. As a graph it is a ReLU on the codes, with a decoder that training clips at zero. By default it has a solver of its
// own, and no encoder: each row's code is then its best one.
var nonnegative = relative{name: "nonnegative"}

// solvedCodes is what a model of that solver records.
const solvedCodes Activation = "nonnegative"

func checkNotNegative(value float64) error {
	if value < 0 {
		return errors.New("nonnegative factors rebuild no negative cell")
	}
	return nil
}
