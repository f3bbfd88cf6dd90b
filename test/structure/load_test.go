// Package structure tests the shape of the code: how large types grow, how files depend on each other, and what the
// programs link.
package structure

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/programs"
)

const (
	module = "crawloperator.dev/operator/"
	root   = "../.."
)

// goCommand runs go in the repository's root, and returns its output.
func goCommand(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = root, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

// A checkedPackage is a package's code without its tests.
type checkedPackage struct {
	path      string
	positions *token.FileSet
	// files leaves out the generated ones.
	files []*ast.File
	info  *types.Info
}

func (p checkedPackage) fileOf(pos token.Pos) string { return p.positions.File(pos).Name() }

// load type-checks the packages that match a pattern. Their imports come from the build cache, which is quick.
func load(t *testing.T, pattern string) []checkedPackage {
	t.Helper()
	programs.DependOnSources(t)
	type listed struct {
		ImportPath, Dir, Export string
		GoFiles                 []string
		DepOnly                 bool
	}
	positions, exports := token.NewFileSet(), map[string]string{}
	imports := importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var packages []checkedPackage
	// go list prints a package after those that it imports.
	list := json.NewDecoder(bytes.NewReader(goCommand(t, "list", "-deps", "-export", "-json=ImportPath,Dir,Export,GoFiles,DepOnly", pattern)))
	for list.More() {
		var p listed
		expect.OK(t, list.Decode(&p))
		exports[p.ImportPath] = p.Export
		if p.DepOnly {
			continue
		}
		var files []*ast.File
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
			expect.OK(t, err)
			files = append(files, file)
		}
		info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
		_, err := (&types.Config{Importer: imports}).Check(p.ImportPath, positions, files, info)
		expect.OK(t, err)
		packages = append(packages, checkedPackage{p.ImportPath, positions, slices.DeleteFunc(files, ast.IsGenerated), info})
	}
	if len(packages) == 0 {
		t.Fatalf("no package matches %s", pattern)
	}
	return packages
}
