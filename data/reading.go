package data

// Reading says how a matrix came from its file, so that new rows can be read and matched alike. A model records that of its
// training matrix, and format.Options.Like takes it.
type Reading struct {
	// Entries marks a source that lists only the cells that are not zero, as triplets do. A column that it lacks is zero.
	Entries bool `json:"-"`
	// Columns are those of a model, which its Reading method gives.
	Columns []string `json:"-"`

	// Drop has the columns of a table that were left out, by name or, if it had no header, by number from 1.
	Drop       []string   `json:"drop,omitempty"`
	Categories []Category `json:"categories,omitempty"`
	// Units has the columns whose cells were written with one.
	Units []Unit `json:"units,omitempty"`
	// Width is that of a table with no header, for which those numbers hold. Labelled says that its first column was labels.
	Width    int  `json:"width,omitempty"`
	Labelled bool `json:"labelled,omitempty"`
	// Missing and Blanks are as in format.Options.
	Missing string `json:"missing,omitempty"`
	Blanks  string `json:"blanks,omitempty"`
}

// Category is a column of a table that became a column of 0 and 1 for each of its values.
type Category struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// Unit is what the numbers of a column were written with: a currency, a per cent sign, or letters such as mm.
type Unit struct {
	Column string `json:"column"`
	Symbol string `json:"symbol"`
}

// Labels are those of the columns that it became.
func (c Category) Labels() (labels []string) {
	for _, value := range c.Values {
		labels = append(labels, c.Name+"="+value)
	}
	return labels
}

// Reading is zero for a matrix that no file gave.
func (m *Matrix) Reading() Reading { return m.reading }

// WithReading returns the same matrix, as if it had been read so.
func (m *Matrix) WithReading(r Reading) *Matrix {
	read := *m
	read.reading = r
	return &read
}
