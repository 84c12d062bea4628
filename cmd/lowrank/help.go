package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// heading is a section of a command's help.
type heading string

const (
	mainFlags      heading = "Main flags"
	moreFlags      heading = "More flags" // those of a command that it files nowhere else
	weightingFlags heading = "Weighting"
	shapeFlags     heading = "Network and loss"
	optimizerFlags heading = "Optimiser"
	textFlags      heading = "Reading text"
	matrixFlags    heading = "Reading a matrix (told from the file, unless given)"
	globalFlags    heading = "All commands"

	headingKey = "heading"
)

var headings = []heading{mainFlags, moreFlags, weightingFlags, shapeFlags, optimizerFlags, textFlags, matrixFlags, globalFlags}

// add lets register add flags under this heading.
func (h heading) add(flags *pflag.FlagSet, register func(*pflag.FlagSet)) {
	added := newFlagSet()
	register(added)
	added.VisitAll(func(f *pflag.Flag) { h.take(added, f.Name) })
	flags.AddFlagSet(added)
}

// take moves flags under this heading. A name that is no flag is a fault in the program.
func (h heading) take(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		if err := flags.SetAnnotation(name, headingKey, []string{string(h)}); err != nil {
			panic(err)
		}
	}
}

// hide keeps flags that a command refuses out of its help.
func hide(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Hidden = true
	}
}

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	return flags
}

// flagSections lists a command's flags under their headings.
func flagSections(c *cobra.Command) string {
	sections := map[heading]*pflag.FlagSet{}
	for _, h := range headings {
		sections[h] = newFlagSet()
	}
	c.Flags().VisitAll(func(f *pflag.Flag) {
		h := moreFlags
		if filed := f.Annotations[headingKey]; filed != nil {
			h = heading(filed[0])
		} else if f.Annotations[cobra.FlagSetByCobraAnnotation] != nil {
			h = globalFlags
		}
		sections[h].AddFlag(f)
	})
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 where there is no terminal
	var parts []string
	for _, h := range headings {
		if sections[h].HasAvailableFlags() {
			parts = append(parts, string(h)+":\n"+sections[h].FlagUsagesWrapped(cmp.Or(width, 120)))
		}
	}
	return strings.Join(parts, "\n")
}

const usageTemplate = `Usage:
  {{if .HasAvailableSubCommands}}{{.CommandPath}} COMMAND{{else}}{{.UseLine}}{{end}}
{{- with .Example}}

Examples:
{{.}}{{end}}
{{- range $group := groups .}}

{{.Title}}{{range $.Commands}}{{if and (eq .GroupID $group.ID) .IsAvailableCommand}}
  {{rpad .Name .NamePadding}} {{.Short}}{{end}}{{end}}{{end}}

{{flagSections .}}
{{- if .HasAvailableSubCommands}}
"{{.CommandPath}} COMMAND --help" describes a command.
{{end}}`

// addCommands puts commands under a title in the root's help.
func addCommands(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, c := range commands {
		c.GroupID = title
		root.AddCommand(c)
	}
}

func setUpHelp(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("flagSections", flagSections)
	cobra.AddTemplateFunc("groups", func(c *cobra.Command) []*cobra.Group {
		if !c.HasAvailableSubCommands() {
			return nil
		}
		return append(c.Groups(), &cobra.Group{Title: "Other:"})
	})
	root.SetUsageTemplate(usageTemplate)
}
