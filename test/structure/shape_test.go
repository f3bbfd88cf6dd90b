package structure

import (
	"go/ast"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	maxMethods = 45
	// The crawl loop touches everything, so it is where methods would gather first.
	loopPackage    = module + "internal/engine/crawl"
	maxLoopMethods = 30

	maxFilesInCycle = 4
)

func TestTypesAndCallCyclesStaySmall(t *testing.T) {
	t.Parallel()
	for _, p := range load(t, "./internal/...") {
		name, limit := strings.TrimPrefix(p.path, module), maxMethods
		if p.path == loopPackage {
			limit = maxLoopMethods
		}
		for typeName, count := range countMethods(p) {
			if count > limit {
				t.Errorf("%s: %s has %d methods, and may have %d. Move part of its state to a type of its own.", name, typeName, count, limit)
			}
		}
		calls := callsBetweenFiles(p)
		for _, cycle := range calls.cycles() {
			if len(cycle) > maxFilesInCycle {
				t.Errorf("%s: %d files call each other in a cycle, and at most %d may:\n%s", name, len(cycle), maxFilesInCycle, calls.describe(cycle))
			}
		}
	}
}

func TestTheMeasuresOnAKnownPackage(t *testing.T) {
	t.Parallel()
	p := load(t, "./test/structure/testdata/ring")[0]
	if diff := cmp.Diff(map[string]int{"box": 2}, countMethods(p)); diff != "" {
		t.Errorf("methods (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([][]string{{"a.go", "b.go", "c.go"}}, callsBetweenFiles(p).cycles()); diff != "" {
		t.Errorf("cycles (-want +got):\n%s", diff)
	}
}

// countMethods returns the number of methods declared on each type. Those of an embedded type count for that type.
func countMethods(p checkedPackage) map[string]int {
	counts := map[string]int{}
	for _, file := range p.files {
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv != nil {
				receiver := p.info.Defs[f.Name].(*types.Func).Signature().Recv().Type()
				if pointer, ok := receiver.(*types.Pointer); ok {
					receiver = pointer.Elem()
				}
				counts[types.Unalias(receiver).(*types.Named).Obj().Name()]++
			}
		}
	}
	return counts
}

// A callGraph maps each file to the other files whose functions and methods it uses, with the name of one of those.
type callGraph map[string]map[string]string

func callsBetweenFiles(p checkedPackage) callGraph {
	graph := callGraph{}
	for _, file := range p.files {
		caller := filepath.Base(p.fileOf(file.Pos()))
		graph[caller] = map[string]string{}
		for node := range ast.Preorder(file) {
			name, _ := node.(*ast.Ident)
			if f, ok := p.info.Uses[name].(*types.Func); ok && f.Pkg() != nil && f.Pkg().Path() == p.path {
				if callee := filepath.Base(p.fileOf(f.Pos())); callee != caller {
					graph[caller][callee] = f.Name()
				}
			}
		}
	}
	return graph
}

// cycles returns the largest groups of files in which each leads to all the others, sorted.
func (g callGraph) cycles() [][]string {
	files := slices.Sorted(maps.Keys(g))
	reaches := map[string]map[string]bool{}
	for _, file := range files {
		reaches[file] = map[string]bool{}
		g.visit(file, reaches[file])
	}
	var cycles [][]string
	for _, file := range files {
		cycle := slices.DeleteFunc(slices.Clone(files), func(other string) bool { return !reaches[file][other] || !reaches[other][file] })
		if len(cycle) > 1 && cycle[0] == file {
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}

func (g callGraph) visit(file string, seen map[string]bool) {
	if !seen[file] {
		seen[file] = true
		for callee := range g[file] {
			g.visit(callee, seen)
		}
	}
}

// describe lists the calls that hold a cycle together.
func (g callGraph) describe(cycle []string) string {
	var lines []string
	for _, caller := range cycle {
		var uses []string
		for _, callee := range cycle {
			if function, ok := g[caller][callee]; ok {
				uses = append(uses, function+" in "+callee)
			}
		}
		lines = append(lines, caller+" uses "+strings.Join(uses, ", "))
	}
	return strings.Join(lines, "\n")
}
