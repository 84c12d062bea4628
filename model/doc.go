// Package model holds what training produces, and the files that it is saved in.
//
// An [Autoencoder] comes from train.Fit or from [Load]. A row's values in its hidden layer are the row's code:
// [Autoencoder.Encode] returns the codes of any rows, [Autoencoder.Decode] the rows for codes, and
// [Autoencoder.Reconstruct] does both. [Autoencoder.Misfits] finds the rows that do not fit. All of them take rows
// unweighted, and match their columns to the model's by label. [Training] records how the model was fitted.
//
// [Vectors] are word vectors, in the formats of word2vec and GloVe. Package graph defines networks.
//
//	network, err := model.Load("model.safetensors")
//	...
//	codes, err := network.Encode(ctx, rows) // rows x rank
package model
