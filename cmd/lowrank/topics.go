package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// topic is a help page that is no command. It describes flags that many commands accept and seldom need.
type topic string

const (
	readingTopic  topic = "reading"
	trainingTopic topic = "training"
	chartsTopic   topic = "charts"
)

var topicSummaries = map[topic]string{
	readingTopic:  "How a matrix file is read: its format, header and labels, and columns to leave out",
	trainingTopic: "Every flag of the weighting, the network and the optimiser",
	chartsTopic:   "What each chart of compare shows",
}

// take leaves flags out of their command's help, which points to the topic instead. They work as before.
func (t topic) take(flags *pflag.FlagSet, names ...string) {
	annotate(flags, topicKey, string(t), names)
}

// keepTraining leaves all flags of training to their topic, but for those that are named.
func keepTraining(flags *pflag.FlagSet, names ...string) {
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Annotations[fitKey] != nil && !slices.Contains(names, f.Name) {
			trainingTopic.take(flags, f.Name)
		}
	})
}

func (t topic) page(text string) *cobra.Command {
	page := &cobra.Command{Use: string(t), Short: topicSummaries[t], Long: text}
	page.Flags().SortFlags = false
	return page
}

func topicPages() []*cobra.Command {
	reading, trainingPage := readingTopic.page(readingHelp), trainingTopic.page(trainingHelp)
	new(input).register(reading.Flags())
	(&training{choosesRank: true}).register(trainingPage.Flags(), noLists)
	mainFlags.take(trainingPage.Flags(), "rank", "method")
	return []*cobra.Command{reading, trainingPage, chartsTopic.page(chartsHelp)}
}

const readingHelp = `A matrix has a sample in each row. lowrank tells a file's format and layout from its contents,
and prints a notice for each guess. "lowrank inspect FILE" shows the result, and these flags
overrule it in every command that reads a matrix.

Every column of numbers is used, so leave out a class or an id with --drop:
  lowrank inspect iris.csv --drop target
  lowrank inspect plays.tsv --columns user,song,plays
  lowrank inspect mnist.npz --array x_train`

const trainingHelp = `compare, train, recommend and derive take these flags, and cocluster those that keep the network
linear. A flag that a run would ignore is refused. In compare, many also take a list.

The hidden layer has --rank units, and a row's values there are its code. The excess error is how
far a network's error is above the SVD's, as a share of it. The default optimiser, newton, is
alternating least squares in mini-batches; adam, muon and sgd are gradient descent.`

const chartsHelp = `"lowrank compare --chart NAME=FILE" writes one chart as .svg, .png or .pdf, and --report a page with all.

  epochs      the error above the SVD's, after each epoch
  time        the same by seconds
  rank        the error at each rank of a list, beside the SVD's
  choice      with --rank auto, the error of held-out cells by rank
  values      the singular values of the SVD and of the network
  angles      the principal angles between the two subspaces
  axes        the cosines between the units as trained and the singular vectors
  modes       the network's singular values after each epoch
  codes       with --classes, the rows in two dimensions, coloured by class
  corner      heat maps of the matrix's heaviest corner and of both reconstructions
  odd         the rows by their distance and their error, with the odd ones marked
  pictures    some rows and their reconstructions, as images of the size --image
  components  the components, as such images

Without a NAME the chart is codes if there are --classes, pictures for a PNG of rows that are
images, and otherwise epochs.`
