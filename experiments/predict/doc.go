// Package predict gives the values of unknown cells, such as ratings or the holes of a table.
//
// It needs a network of the observed loss, which is fitted to the known cells alone. [Fill] completes a whole
// table, and [Cells] predicts cells by their labels. [Score] sets those predictions beside simple baselines.
//
//	x, _, err := format.Read("survey.csv", &format.Options{Partial: true})
//	...
//	network, err := train.Fit(ctx, x, predict.DefaultRank(x.Dims()), &train.Settings{Loss: train.Observed})
//	...
//	filled, err := predict.Fill(ctx, network, x)
package predict
