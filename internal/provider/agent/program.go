// Package agent holds what driving any agent program takes: finding it, its
// version, its billing and environment, its fence and gateway, reading its JSON
// lines, and watching what it spends.
package agent

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rein/internal/provider"
	"rein/internal/sys/proc"
)

// Program describes an agent program.
type Program struct {
	Name    string // the command, unless the options give another
	Install string // how to get or update it
	Oldest  string // the first version that has every flag that rein passes; with none, the version is not asked
	Quiet   Env    // keeps it from updating itself or reporting home while it is asked its version
	Home    string // a variable that moves the files which it writes even then
}

// Find returns the configured command, with the program as a full path.
func (p Program) Find(config provider.Config) ([]string, error) {
	if config.MayStart != nil && len(config.Command) > 0 {
		if err := config.MayStart(); err != nil {
			return nil, provider.Errorf(provider.Fatal, "%v", err)
		}
	}
	argv := slices.Clone(config.Command)
	if len(argv) == 0 {
		argv = []string{p.Name}
	}
	name, where := argv[0], "on PATH"
	searched, _ := config.Setting("PATH")
	folders := slices.DeleteFunc(filepath.SplitList(searched), func(dir string) bool { return !filepath.IsAbs(dir) })
	switch {
	case filepath.IsAbs(name):
		folders, where = []string{""}, "at that path"
	case strings.ContainsRune(filepath.ToSlash(name), '/'):
		start, _ := filepath.Abs(config.StartDir)
		folders, where = []string{start}, "under "+start
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			argv[0] = path
			return argv, nil
		}
	}
	return nil, provider.Errorf(provider.Fatal, "there is no executable %s %s; %s, or set the provider's `command`", name, where, p.Install)
}

const versionTimeout = time.Minute

// versions remembers each program's answer for as long as its file stays the same.
var versions struct {
	sync.Mutex
	known map[string]string
}

// Version asks the program that Find found for its version, and refuses one that is too old.
func (p Program) Version(ctx context.Context, config provider.Config, argv []string) (string, error) {
	key := identity(argv)
	versions.Lock() // so that steps which start together ask once
	defer versions.Unlock()
	version, known := versions.known[key]
	if !known {
		var err error
		if version, err = p.askVersion(ctx, config, argv); err != nil {
			return "", err
		}
		if versions.known == nil {
			versions.known = map[string]string{}
		}
		versions.known[key] = version
	}
	if slices.Compare(numbers(version), numbers(p.Oldest)) < 0 {
		return version, provider.Errorf(provider.Fatal, "%s is version %s, and rein needs %s or later; %s", argv[0], version, p.Oldest, p.Install)
	}
	return version, nil
}

// identity is the same for every link to one program. The name that it is called
// by counts, since a version manager links all its programs to one file.
func identity(argv []string) string {
	file, linkErr := filepath.EvalSymlinks(argv[0])
	info, err := os.Stat(file)
	if linkErr != nil || err != nil {
		return fmt.Sprintf("%q", argv)
	}
	return fmt.Sprintf("%q %q %q %d %v", file, filepath.Base(argv[0]), argv[1:], info.Size(), info.ModTime())
}

func (p Program) askVersion(ctx context.Context, config provider.Config, argv []string) (string, error) {
	env := p.Quiet
	for _, name := range []string{"PATH", "HOME", "SYSTEMROOT"} {
		env = env.Inherit(config, name)
	}
	if p.Home != "" {
		private, err := NewPrivate()
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(private)
		env = env.With(p.Home, private)
	}
	limited, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	stdout, stderr := proc.NewTail(tailSize), proc.NewTail(tailSize)
	code, err := proc.Run(limited, proc.Command{Argv: append(slices.Clone(argv), "--version"), Env: env, Stdout: stdout, Stderr: stderr})
	version := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(stdout.String())
	said := strconv.Quote(provider.Excerpt(stdout.String() + stderr.String()))
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", provider.Errorf(provider.Fatal, "`%s --version` failed: %v; %s", argv[0], err, p.Install)
	case code != 0 || version == "":
		return "", provider.Errorf(provider.Fatal, "`%s --version` gave no version, but %s and exit code %d; %s", argv[0], said, code, p.Install)
	}
	return version, nil
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}
