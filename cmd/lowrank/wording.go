package main

import (
	"cmp"
	"regexp"
	"strings"
)

// The library's messages name its own fields, as in Options.RowLabels=yes, and its own calls.
var (
	settingName = regexp.MustCompile(`\b(?:\w*Settings|\w*Options|Preparation|Grid)\.([A-Z]\w+)(=?)`)
	wordStart   = regexp.MustCompile(`\B[A-Z]`)
	// irregularFlags are those that are not their field's name in lower case with hyphens.
	irregularFlags = map[string]string{
		"IDColumn": "id-column", "MaxVocabulary": "max-vocab", "MemoryLimit": "max-memory", "Solver": "svd", "Tolerance": "tol", "Weighting": "weight",
	}
	commandNames = strings.NewReplacer(
		"train.Embed with LSA", "`lowrank embed --method lsa --output FILE.safetensors`",
		"Options.Symmetric=yes", "--symmetric",
		"Options.Symmetric=no", "--symmetric=false",
		"Autoencoder.Remember", "`lowrank train --remember`",
		"Autoencoder.Calibrate adds that", "`lowrank train` with `--init` makes one that does",
		"package corpus", "`lowrank count`",
		"Checkpoint.Resume", "`lowrank train --resume`",
		"train.Fit makes", "`lowrank train` makes")
)

// inFlags respells the format of a library message for the command line.
func inFlags(message string) string {
	return settingName.ReplaceAllStringFunc(commandNames.Replace(message), func(setting string) string {
		parts := settingName.FindStringSubmatch(setting)
		flag := cmp.Or(irregularFlags[parts[1]], strings.ToLower(wordStart.ReplaceAllString(parts[1], "-$0")))
		return "--" + flag + strings.Repeat(" ", len(parts[2]))
	})
}
