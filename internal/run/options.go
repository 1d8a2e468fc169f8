package run

import (
	"cmp"
	"encoding/json"
	"fmt"

	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/journal"
	"rein/internal/run/delivery"
	"rein/internal/run/record"
)

// Options is how a run was started. It is stored with the run, so that whoever
// carries the run on, from wherever, does so in the same way.
type Options struct {
	Flow      string `json:"flow"` // its path
	Flows     string `json:"flows,omitempty"`
	StartDir  string `json:"start_dir"`
	NoProject bool   `json:"no_project,omitempty"`

	Workdir  string      `json:"workdir"`
	Worktree string      `json:"worktree,omitempty"` // where the run works in place of Workdir
	Fleet    *FleetPlace `json:"fleet,omitempty"`
	// Origin is where its branch began, and what it took from a forge.
	Origin delivery.Origin `json:"origin,omitzero"`
	// AgentsFolder says that Workdir is a standing agent's own, so that no settings are read from it.
	AgentsFolder bool `json:"agents_folder,omitempty"`
	// StandsFor is set in a trial, whose Workdir is a scratch project. It is the folder that an ordinary run would
	// work in, whose settings hold. A trial neither notifies nor pushes.
	StandsFor string `json:"stands_for,omitempty"`
	// Hidden is what a trial's agents and their code may not read, since it holds the answer. StandsFor is among it.
	Hidden []string `json:"hidden,omitempty"`
	// OwnConversations is unset in a run that was stored when all runs' conversations shared one folder.
	OwnConversations bool `json:"own_conversations,omitempty"`

	// Cuts says that the run's texts tell where their secrets were, as those of the first release do not.
	Cuts bool `json:"cuts,omitempty"`

	Provider    string                  `json:"provider,omitempty"`
	ModelFor    map[string]string       `json:"model_for,omitempty"`
	RepliesFile string                  `json:"replies_file,omitempty"`
	Replies     map[string][]flow.Reply `json:"replies,omitempty"` // for when that file is gone

	Deny map[string][]string `json:"deny,omitempty"` // the deny rules that the run began with, by agent program
}

// FleetPlace is where a run on Temporal lives.
type FleetPlace struct {
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	Store     string `json:"store"`
}

// OptionsOf reads how a stored run was started.
func OptionsOf(head journal.Summary) (o Options, err error) {
	if err := json.Unmarshal(head.Options, &o); err != nil {
		return o, fmt.Errorf("reading how run %s was started: %w", head.ID, err)
	}
	return o, nil
}

// Finder finds flows as the run did.
func (o Options) Finder() *format.Finder {
	return &format.Finder{Flows: o.Flows, StartDir: o.StartDir, Workdir: o.project(), NoProject: o.NoProject}
}

// project is the folder whose files say how the work is done.
func (o Options) project() string { return cmp.Or(o.StandsFor, o.Workdir) }

// rehearses reports whether the fake provider is chosen for the whole run.
func (o Options) rehearses() bool {
	return o.Provider == "fake" || o.Provider == "" && o.Replies != nil
}

func (o Options) about(store *journal.Store, head journal.Summary) record.About {
	about := record.About{ID: head.ID, Flow: head.Flow, Fake: head.Fake, Dir: store.Dir(head.ID), Workdir: o.Workdir, Checkout: o.Workdir}
	about.Reviews = o.Origin.Review != nil
	if o.Worktree != "" {
		about.Workdir, about.Branch = o.Worktree, new(workspace.Branch(head.ID))
	}
	if o.Fleet != nil {
		about.Branch = new(workspace.Branch(head.ID))
		if here, err := repo.Open(o.Workdir, about.Dir); err != nil || !here.InGit() {
			about.Store = o.Fleet.Store
		}
	}
	return about
}
