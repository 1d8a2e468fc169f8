// Package team turns recipes into agents and teams in an OpenClaw workspace, and
// finds them again. Each operation that writes is one change: all of it or none.
package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"rein/internal/sys/paths"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
	"rein/internal/text/jsonnode"
	"rein/internal/text/textfile"
	"rein/library"
)

// Options holds a Workspace's environment and dependencies.
type Options struct {
	Getenv   func(string) string
	StartDir string
	Now      func() time.Time
	DryRun   bool
	// Ask puts a yes-or-no question to a person. It is nil when there is none.
	Ask       func(question string) bool
	Reconcile Reconciler
}

// Workspace is the folders and settings that openclaw.json describes, as they were
// when it was opened. It is not safe for concurrent use.
type Workspace struct {
	Options
	ConfigPath       string
	Dir              string // the main workspace
	State            string // its parent, which holds a folder for each agent and team
	RecipesDir       string
	SkillsDir        string
	CronInstallation string // CronOff, CronPrompt or CronOn

	home       string
	configFile *textfile.File
	config     *jsonnode.Document
}

// The values of cronInstallation.
const (
	CronOff    = "off"
	CronPrompt = "prompt"
	CronOn     = "on"
)

// Open reads openclaw.json, which need not exist, and writes nothing.
func Open(options Options) (*Workspace, error) {
	w := &Workspace{Options: options, home: cmp.Or(options.Getenv("HOME"), options.Getenv("USERPROFILE"))}
	if w.home == "" {
		return nil, errors.New("there is no home folder to find .openclaw in: set HOME")
	}
	w.ConfigPath = w.abs("~/.openclaw/openclaw.json")
	if err := w.readConfig(); err != nil {
		return nil, err
	}
	w.Dir = w.abs(cmp.Or(w.config.String("agents", "defaults", "workspace"), w.Getenv("OPENCLAW_WORKSPACE"), "~/.openclaw/workspace"))
	w.State = filepath.Dir(w.Dir)
	w.RecipesDir = filepath.Join(w.Dir, w.setting("workspaceRecipesDir", "recipes"))
	w.SkillsDir = filepath.Join(w.Dir, w.setting("workspaceSkillsDir", "skills"))
	switch w.CronInstallation = strings.ToLower(w.setting("cronInstallation", CronPrompt)); w.CronInstallation {
	case CronOff, CronPrompt, CronOn:
		return w, nil
	default:
		return nil, fmt.Errorf("%s: cronInstallation is %q; make it off, prompt or on", w.ConfigPath, w.CronInstallation)
	}
}

func (w *Workspace) readConfig() (err error) {
	if w.configFile, err = textfile.ReadOrNew(w.ConfigPath); err == nil {
		w.config, err = jsonnode.Open(w.ConfigPath, w.configFile.Text)
	}
	return err
}

func (w *Workspace) setting(name, fallback string) string {
	if n := w.config.Get("plugins", "entries", "recipes", "config", name); n != nil && !n.Absent() {
		return cmp.Or(n.Text, fallback)
	}
	return fallback
}

func (w *Workspace) abs(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = w.home + path[1:]
	}
	return paths.From(w.StartDir, path)
}

// Recipes reads every recipe.
func (w *Workspace) Recipes() (recipe.Shelf, error) {
	return recipe.Load(library.Recipes, w.RecipesDir)
}

func (w *Workspace) place() change.Place { return change.Place{Dir: w.State, DryRun: w.DryRun} }

// Change makes one change under the workspace's lock. plan sees openclaw.json as it
// is then, and its edits to that file are part of the change.
func (w *Workspace) Change(ctx context.Context, title string, plan func(*change.Set) error) (change.Result, error) {
	return w.place().Change(ctx, title, func(set *change.Set) error {
		if err := w.readConfig(); err != nil {
			return err
		}
		before := w.config.Text
		if err := plan(set); err != nil {
			return err
		}
		if w.config.Text != before {
			set.SavePrivate(w.configFile, w.config.Text)
		}
		return w.config.Err
	})
}
