// Package recommend lists each row's best unseen columns, such as the items that a user has not yet seen.
//
// A [Workflow] does the whole job of training: it chooses the [Settings] on a part of the matrix, scores them, and
// fits them to all of it. [Choose] and [Settings.Fit] are its steps. [New] prepares any model for requests:
// [Recommender.Top] answers one, and [Recommender.Each] lists for a whole matrix.
//
//	outcome, err := recommend.Workflow{}.Run(ctx, recommend.Requests{Matrix: likes})
//	...
//	r, err := recommend.New(outcome.Network, nil)
//	...
//	best := r.Top([]string{"latte", "espresso"}, 10)
package recommend
