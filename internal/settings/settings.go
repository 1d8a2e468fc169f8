// Package settings reads what a user has configured outside a flow: the
// environment, .env files and rein.yaml. It is told the environment and the
// folders, and never reads the process's own.
package settings

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// Options says where settings are read from.
type Options struct {
	Environ   []string // NAME=value
	StartDir  string   // absolute
	Workdir   string   // from StartDir; may be empty
	NoProject bool     // read nothing from those two folders
}

// Settings is everything that is configured. Its paths are absolute.
type Settings struct {
	Env     []string // for children: the environment, and the start folder's .env
	Secrets []string // NAME=value of all that was read and could be secret
	Files   []string // that were read, strongest first

	Provider  *flow.Provider // the default, or nil
	Providers map[string]Provider
	Tiers     map[string]string // tier to model id
	MCP       map[string]provider.Server
	Context   *flow.ContextServer
	Media     Media
	Notify    Notify
	Allow     []string            // folders that every agent may use besides the work folder
	PassEnv   []string            // names, or globs of names, of variables that agents and their code get
	Copy      []string            // files that a new worktree gets from the checkout
	Setup     []string            // the command that makes a new worktree buildable
	Tests     []string            // the commands that run the project's tests, each a line for the shell
	Tools     map[string][]string // commands by name
	DailyCap  meter.Money         // zero is none

	variables map[string]variable
	home      string
	startDir  string
	prices    string // the table's path; empty for the built-in one
}

// Media configures media steps.
type Media struct {
	Drivers  map[string]Driver    // by slug
	Defaults map[string]flow.Word // image, video or audio to a driver's slug
	Skills   []string             // folders that hold more drivers
	Price    meter.Money          // of a call that the price table lacks; zero when not set
}

// Driver is the options of one media driver.
type Driver struct {
	Model string
	URL   string
	Pos   diag.Pos // of its name
}

// Notify is who is told when a run parks or ends.
type Notify struct {
	Command []string
	Webhook string
}

// Load reads the settings. They are never nil, and hold all that could be read.
func Load(options Options) (*Settings, diag.List) {
	s := &Settings{
		Providers: map[string]Provider{}, Tiers: map[string]string{},
		MCP: map[string]provider.Server{}, Tools: map[string][]string{},
		Media:     Media{Drivers: map[string]Driver{}, Defaults: map[string]flow.Word{}},
		variables: map[string]variable{}, home: homeDir(options.Environ), startDir: options.StartDir,
	}
	r := &reader{settings: s}
	r.readVariables(options)
	var files []string
	for _, dir := range options.projectDirs() {
		files = append(files, r.configFile(dir))
	}
	if dir := baseDir(options.Environ, "XDG_CONFIG_HOME", ".config"); dir != "" {
		files = append(files, r.configFile(dir))
	}
	r.readConfigs(slices.Compact(files))
	s.applyVariables(options)
	return s, r.Problems.Sorted()
}

// projectDirs lists the folders that hold the project's settings, strongest first.
func (o Options) projectDirs() []string {
	if o.NoProject || o.StartDir == "" {
		return nil
	}
	return slices.Compact([]string{filepath.Clean(o.StartDir), paths.From(o.StartDir, o.Workdir)})
}

// applyVariables lets the variables that are settings override the files.
func (s *Settings) applyVariables(options Options) {
	if name, origin := s.Lookup("REIN_PROVIDER"); strings.TrimSpace(name) != "" {
		s.setDefault(flow.Provider{Name: name, Pos: diag.Pos{File: "REIN_PROVIDER in " + origin}})
	}
	if path, _ := s.Lookup("PRICES"); path != "" {
		s.prices = paths.From(s.startDir, expandHome(path, s.home))
	}
	if dirs := options.projectDirs(); s.prices == "" && len(dirs) > 0 {
		if path := filepath.Join(dirs[0], "prices.yaml"); paths.Exists(path) {
			s.prices = path
		}
	}
}

// Prices reads the price table in force.
func (s *Settings) Prices() (*meter.Prices, error) {
	prices, err := s.priceTable()
	if err == nil && s.Media.Price > 0 {
		prices = prices.WithMediaDefault(s.Media.Price)
	}
	return prices, err
}

// CheckPrices says why Prices would fail.
func (s *Settings) CheckPrices() diag.List {
	if s.prices == "" {
		return nil
	}
	if _, err := s.priceTable(); err != nil {
		return diag.List{diag.Unreadable(diag.Pos{File: s.prices}, s.prices, err)}
	}
	return nil
}

func (s *Settings) priceTable() (*meter.Prices, error) {
	if s.prices == "" {
		return meter.BuiltinPrices(), nil
	}
	return meter.LoadPrices(s.prices)
}

// configFile is FileIn, with a warning of a second file that is not read.
func (r *reader) configFile(dir string) string {
	if other := filepath.Join(dir, "rein.yml"); paths.Exists(filepath.Join(dir, "rein.yaml")) && paths.Exists(other) {
		r.Problems.Add(diag.Warnf(diag.Pos{File: other}, "no_effect", "this file is not read, since rein.yaml is beside it").WithHint("merge it into that one"))
	}
	return FileIn(dir)
}

// FileIn is the path of a folder's rein.yaml, as it is spelt there. The file need not exist.
func FileIn(dir string) string {
	usual := filepath.Join(dir, "rein.yaml")
	if paths.Exists(usual) {
		return usual
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has no other spelling
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); name == "rein.yaml" || name == "rein.yml" {
			return filepath.Join(dir, entry.Name())
		}
	}
	return usual
}

// text reads a file that need not exist, and notes that it was read.
func (r *reader) text(path string, severity diag.Severity) (text string, ok bool) {
	file, err := textfile.Read(path)
	if err == nil {
		r.settings.Files = append(r.settings.Files, path)
		return file.Text, true
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", false
	}
	problem := diag.Errorf(diag.Pos{File: path}, "unreadable_file", "%v", err).WithHint("make it a readable file, or remove it")
	errors.As(err, &problem)
	problem.Severity = severity
	r.Problems.Add(problem)
	return "", false
}
