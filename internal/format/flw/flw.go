// Package flw checks and draws the .flw files of Tlamatini's workflow canvas, in
// their three dialects, and makes a new one from a model's plan. rein does not run
// them, so they have a graph of their own and never become a flow.Flow.
package flw

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
)

// Options says how a file is checked.
type Options struct {
	// Strict applies the agents dialect's rules to every dialect: no target_agents edge into an Ender, Stopper or
	// Cleaner, or out of a terminal node.
	Strict  bool
	Catalog *Catalog // nil is the built-in one
}

// Read reads as much of a file as it can, and reports the parts that it could not put in the graph. The graph is never
// nil. Use CheckFile to validate it.
func (c *Catalog) Read(path string) (*Graph, diag.List) {
	m, problems := load(path, c)
	if m == nil {
		return &Graph{Nodes: []Node{}, Edges: []Edge{}}, problems
	}
	return m.graph(), problems
}

// CheckFile reads and checks a file.
func CheckFile(path string, options Options) diag.Report {
	m, problems := load(path, cmp.Or(options.Catalog, builtin()))
	if m != nil {
		problems.Add(check(m, options.Strict)...)
	}
	return diag.NewReport(problems)
}

func load(path string, catalog *Catalog) (*model, diag.List) {
	root, problems := readJSON(path, "nodes", "agents")
	if root == nil {
		return nil, problems
	}
	m, problems := compile(root, catalog)
	return m, append(problems, root.Duplicates()...).Sorted()
}

func readJSON(path string, stepKeys ...string) (*jsonnode.Node, diag.List) {
	file, err := textfile.Read(path)
	if err != nil {
		return nil, diag.List{unreadable(path, err)}
	}
	root, problems := jsonnode.Parse(path, file.Text, stepKeys...)
	if root == nil && problems[0].Kind == "syntax" {
		problems[0].Kind = "parse"
	}
	return root, problems
}

func unreadable(path string, err error) diag.Problem {
	if problem, ok := errors.AsType[diag.Problem](err); ok {
		problem.Pos.Line, problem.Pos.Column = max(problem.Pos.Line, 1), max(problem.Pos.Column, 1)
		if problem.Kind == "encoding" {
			problem.Kind = "parse"
		}
		return problem
	}
	if errors.Is(err, fs.ErrNotExist) {
		return diag.Errorf(diag.Pos{File: path}, "missing_file", "there is no such file").WithHint("check the path")
	}
	return diag.Unreadable(diag.Pos{File: path}, filepath.Base(path), err)
}
