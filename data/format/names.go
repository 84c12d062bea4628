package format

import (
	"regexp"
	"strings"
)

// Column names that tell triplets from a table, once normalised by plainName.
var (
	rowNames    = regexp.MustCompile(`^(row|i|user|customer|doc|document|source|src|from|word|term)$`)
	columnNames = regexp.MustCompile(`^(col|column|j|item|movie|product|book|song|track|artist|doc|document|` +
		`term|word|context|feature|target|dst|to)$`)
	valueNames = regexp.MustCompile(`^(value|val|v|x|n|data|rating|count|weight|score|freq|frequency|plays|quantity|qty|amount)$`)
	timeNames  = regexp.MustCompile(`date|time|day|year`)
	labelNames = regexp.MustCompile(`^(|id|name|label|index|key|row|word|term|doc|document|user|sample|item|gene|unnamed)$`)

	nameNoise   = regexp.MustCompile(`[^\pL]+`)
	nameSuffix  = regexp.MustCompile(`(id|idx|index|label|name)$`)
	yearPattern = regexp.MustCompile(`^(19|20)\d\d$`)
	idPattern   = regexp.MustCompile(`(^|[_ .-])(?i:id)$|[a-z]I[dD]$`)
)

func plainName(name string) string {
	name = nameNoise.ReplaceAllString(strings.ToLower(name), "")
	if stem := nameSuffix.ReplaceAllString(name, ""); stem != "" {
		return stem
	}
	return name
}

var totalPattern = regexp.MustCompile(`(?i)^((grand )?totals?|sum|all):?$`)

// namesLabels reports whether a column of that name holds labels even if they are numbers.
func namesLabels(name string) bool {
	return idPattern.MatchString(name) || labelNames.MatchString(plainName(name)) && !strings.ContainsAny(name, "123456789")
}
