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
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/settings/trust"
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
	Env     []string // for children: the environment, with nothing from a .env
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
	Patience  time.Duration       // how long a vendor's outage is waited for; zero is the default
	Silence   time.Duration       // how long an agent or its vendor may say nothing; zero is the default

	Consent   *trust.Consent
	Untrusted []trust.Request // what was left out for want of it

	variables map[string]variable
	network   map[string]variable // what the section of that name stands for
	addresses []trust.Request     // the variables of a .env that were left out
	model     string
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

// Load reads the settings. They are never nil, and hold all that could be read, but for what the
// project's files ask for and the user has not trusted. Each such request is among the errors.
func Load(options Options) (*Settings, diag.List) {
	state, _ := Home(options.Environ) // With no state folder, nothing has been trusted.
	s := new(Settings{
		Consent:   trust.Open(state, options.Environ, options.folders()...),
		variables: map[string]variable{}, home: homeDir(options.Environ), startDir: options.StartDir,
	}).blank()
	r := &reader{settings: s}
	r.readVariables(options)
	var files []string
	for _, dir := range options.projectDirs() {
		files = append(files, r.configFile(dir))
	}
	var users string
	if dir := baseDir(options.Environ, "XDG_CONFIG_HOME", ".config"); dir != "" {
		users = r.configFile(dir)
		files = append(files, users)
	}
	r.readConfigs(slices.Compact(files), users)
	r.finishNetwork()
	if name, origin := s.Lookup("REIN_PROVIDER"); strings.TrimSpace(name) != "" {
		s.setDefault(flow.Provider{Name: name, Pos: diag.Pos{File: "REIN_PROVIDER in " + origin}})
	}
	r.findPrices(options)
	for _, request := range s.Untrusted {
		r.Problems.Add(request.Problem())
	}
	return s, r.Problems.Sorted()
}

// blank returns settings that have the same surroundings, and nothing from a file.
func (s *Settings) blank() *Settings {
	return &Settings{
		Providers: map[string]Provider{}, Tiers: map[string]string{},
		MCP: map[string]provider.Server{}, Tools: map[string][]string{}, network: map[string]variable{},
		Media:   Media{Drivers: map[string]Driver{}, Defaults: map[string]flow.Word{}},
		Consent: s.Consent, variables: s.variables, home: s.home, startDir: s.startDir,
	}
}

// projectDirs lists the folders that hold the project's settings, strongest first.
func (o Options) projectDirs() []string {
	if o.NoProject {
		return nil
	}
	return o.folders()
}

func (o Options) folders() []string {
	if o.StartDir == "" {
		return nil
	}
	return slices.Compact([]string{filepath.Clean(o.StartDir), paths.From(o.StartDir, o.Workdir)})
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
