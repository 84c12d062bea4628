package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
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
	chosenFlags    heading = "The model (each is chosen on a validation part, unless given)"
	shapeFlags     heading = "Network and loss"
	optimizerFlags heading = "Optimiser"
	textFlags      heading = "Reading text"
	matrixFlags    heading = "Flags"
	globalFlags    heading = "All commands"

	headingKey = "heading"
	topicKey   = "topic" // marks a flag that a help topic describes, and not its command
)

var headings = []heading{mainFlags, moreFlags, chosenFlags, weightingFlags, shapeFlags,
	optimizerFlags, textFlags, matrixFlags, globalFlags}

// add lets register add flags under this heading.
func (h heading) add(flags *pflag.FlagSet, register func(*pflag.FlagSet)) {
	added := newFlagSet()
	register(added)
	added.VisitAll(func(f *pflag.Flag) { h.take(added, f.Name) })
	flags.AddFlagSet(added)
}

// take moves flags under this heading.
func (h heading) take(flags *pflag.FlagSet, names ...string) {
	annotate(flags, headingKey, string(h), names)
}

// annotate panics on a name that is no flag, which is a fault in the program.
func annotate(flags *pflag.FlagSet, key, value string, names []string) {
	for _, name := range names {
		if err := flags.SetAnnotation(name, key, []string{value}); err != nil {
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

// flagSections lists a command's flags under their headings, and then the topics that have its others.
func flagSections(c *cobra.Command) string {
	sections, elsewhere := map[heading]*pflag.FlagSet{}, map[topic]bool{}
	for _, h := range headings {
		sections[h] = newFlagSet()
	}
	isTopic := c.IsAdditionalHelpTopicCommand()
	c.Flags().VisitAll(func(f *pflag.Flag) {
		switch h, t := headingOf(f), f.Annotations[topicKey]; {
		case f.Hidden, isTopic && h == globalFlags:
		case t != nil && !isTopic:
			elsewhere[topic(t[0])] = true
		default:
			sections[h].AddFlag(f)
		}
	})
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 where there is no terminal
	var parts []string
	for _, h := range headings {
		if sections[h].HasAvailableFlags() {
			parts = append(parts, string(h)+":\n"+sections[h].FlagUsagesWrapped(cmp.Or(width, 120)))
		}
	}
	if len(elsewhere) > 0 {
		pointers := "Further flags:\n"
		for _, t := range slices.Sorted(maps.Keys(elsewhere)) {
			pointers += fmt.Sprintf("  lowrank help %-9s %s\n", t, topicSummaries[t])
		}
		parts = append(parts, pointers)
	}
	return strings.Join(parts, "\n")
}

func headingOf(f *pflag.Flag) heading {
	switch {
	case f.Annotations[headingKey] != nil:
		return heading(f.Annotations[headingKey][0])
	case f.Annotations[cobra.FlagSetByCobraAnnotation] != nil:
		return globalFlags
	}
	return moreFlags
}

const usageTemplate = `{{if .IsAdditionalHelpTopicCommand}}{{flagSections .}}{{else}}Usage:
  {{if .HasAvailableSubCommands}}{{.CommandPath}} COMMAND{{else}}{{.UseLine}}{{end}}
{{- with .Example}}

Examples:
{{.}}{{end}}
{{- range $group := groups .}}

{{.Title}}{{range $.Commands}}{{if and (eq .GroupID $group.ID) .IsAvailableCommand}}
  {{rpad .Name .NamePadding}} {{.Short}}{{end}}{{end}}{{end}}
{{- if .HasHelpSubCommands}}

Help topics:{{range .Commands}}{{if .IsAdditionalHelpTopicCommand}}
  {{rpad .Name .NamePadding}} {{.Short}}{{end}}{{end}}{{end}}

{{flagSections .}}
{{- if .HasAvailableSubCommands}}
"{{.CommandPath}} COMMAND --help" describes a command, and "{{.CommandPath}} help TOPIC" a topic.
{{end}}{{end}}`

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
	root.SetHelpTemplate("{{or .Long .Short}}\n{{with .UsageString}}\n{{.}}{{end}}")
}
