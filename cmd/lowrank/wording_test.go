package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// formatOf reports whether a call respells its format, and which argument that is.
func formatOf(call *ast.CallExpr) (ast.Expr, bool) {
	switch name := types.ExprString(call.Fun); {
	case name == "fault.Errorf":
		return call.Args[1], true
	case name == "fault.Settingf", strings.HasPrefix(name, "wording."), strings.HasSuffix(name, ".note"):
		return call.Args[0], true
	}
	return nil, false
}

// eachMessage visits the library's string literals, and says whether each is respelled.
func eachMessage(t *testing.T, visit func(path, text string, respelled bool)) {
	OK(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(filepath.ToSlash(path), "../../cmd/") {
			return err
		}
		file := Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))
		var formats []ast.Node
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.CallExpr:
				if format, found := formatOf(node); found {
					formats = append(formats, format)
				}
			case *ast.GenDecl:
				if node.Tok == token.CONST { // a part of several formats
					formats = append(formats, node)
				}
			case *ast.BasicLit:
				visit(path, node.Value, slices.ContainsFunc(formats, func(f ast.Node) bool { return f.Pos() <= node.Pos() && node.End() <= f.End() }))
			}
		}
		return nil
	}))
}

func TestTheLibraryNamesSettingsAndEachHasAFlag(t *testing.T) {
	flag, commands, named := regexp.MustCompile(` --[a-z][a-z-]+|\x60lowrank [a-z]+`), (&app{}).root().Commands(), 0
	eachMessage(t, func(path, text string, respelled bool) {
		if flag.MatchString(text) {
			t.Errorf("%s speaks of the command line: %s", path, text)
		}
		if inFlags(text) != text && !respelled {
			t.Errorf("%s names a setting outside a format of package wording: %s", path, text)
		}
		for _, setting := range settingName.FindAllString(commandNames.Replace(text), -1) {
			named++
			name := strings.Trim(inFlags(setting), "- ")
			if !slices.ContainsFunc(commands, func(c *cobra.Command) bool { return c.Flags().Lookup(name) != nil }) {
				t.Errorf("%s names %s, and there is no flag --%s", path, setting, name)
			}
		}
	})
	if named == 0 {
		t.Error("no message names a setting")
	}
}
