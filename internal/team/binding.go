package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rein/internal/team/change"
	"rein/internal/team/recipe"
	"rein/internal/text/jsonnode"
)

// Route says which chats a binding matches.
type Route struct {
	Channel, AccountID, PeerKind, PeerID, GuildID, TeamID string

	Match string // the whole match as JSON5, in place of the rest
}

func (r Route) match() (map[string]any, error) {
	if r.Match != "" {
		return parseMatch(r.Match)
	}
	if r.Channel == "" {
		return nil, errors.New("the channel is missing; add --channel or --match")
	}
	match := map[string]any{}
	for key, value := range map[string]string{"channel": r.Channel, "accountId": r.AccountID, "guildId": r.GuildID, "teamId": r.TeamID} {
		if value != "" {
			match[key] = value
		}
	}
	if r.PeerKind == "direct" {
		r.PeerKind = "dm"
	}
	switch {
	case r.PeerKind == "" && r.PeerID == "":
	case r.PeerID == "" || r.PeerKind != "dm" && r.PeerKind != "group" && r.PeerKind != "channel":
		return nil, errors.New("a peer needs both --peer-id and --peer-kind, which is dm, group or channel")
	default:
		match["peer"] = map[string]any{"kind": r.PeerKind, "id": r.PeerID}
	}
	return match, nil
}

func parseMatch(text string) (map[string]any, error) {
	doc, err := jsonnode.Open("--match", text)
	if err != nil {
		return nil, err
	}
	match, _ := doc.Get().Value().(map[string]any) // Open takes only an object
	if doc.String("channel") == "" {
		return nil, errors.New(`--match has no channel; write it as {channel: "telegram"}`)
	}
	return match, nil
}

// Bound is the bindings after a change.
type Bound struct {
	change.Result
	Added        int             `json:"added"`
	Updated      []BindingResult `json:"updatedBindings,omitempty"`
	RemovedCount int             `json:"removedCount"`
	Removed      []any           `json:"removed"`
	Bindings     []any           `json:"bindings"`
}

// BindingResult is a binding that was asked for, and whether it is new.
type BindingResult struct {
	AgentID string         `json:"agentId"`
	Match   map[string]any `json:"match"`
	Result  struct {
		Changed bool   `json:"changed"`
		Note    string `json:"note"` // added or already-present
	} `json:"result"`
}

// Bindings lists the routes from chats to agents.
func (w *Workspace) Bindings() []any {
	bindings := []any{}
	for i := range w.config.Len("bindings") {
		bindings = append(bindings, w.config.Get("bindings", i).Value())
	}
	return bindings
}

// Bind routes chats to an agent, unless they already are.
func (w *Workspace) Bind(ctx context.Context, agentID string, route Route) (*Bound, error) {
	match, err := route.match()
	if err = errors.Join(err, recipe.CheckID("an agent's id", agentID)); err != nil {
		return nil, err
	}
	bound := &Bound{Removed: []any{}}
	bound.Result, err = w.Change(ctx, "bind "+agentID, func(*change.Set) error {
		binding := BindingResult{AgentID: agentID, Match: match}
		binding.Result.Note = "already-present"
		if w.addBinding(map[string]any{"agentId": agentID, "match": match}, agentID, match) {
			bound.Added, binding.Result.Changed, binding.Result.Note = 1, true, "added"
		}
		bound.Updated = []BindingResult{binding}
		return nil
	})
	bound.Bindings = w.Bindings()
	return bound, err
}

// addBinding adds a binding unless it exists, and reports whether it did. A binding for a single peer goes first, since
// the host uses the first match.
func (w *Workspace) addBinding(binding any, agentID string, match map[string]any) bool {
	at := w.config.Len("bindings")
	for i := range at {
		if w.isBinding(i, agentID, match) {
			return false
		}
	}
	if match["peer"] != nil {
		at = 0
	}
	w.config.Insert(binding, at, "bindings")
	return true
}

func (w *Workspace) isBinding(i int, agentID string, match map[string]any) bool {
	return (agentID == "" || w.config.String("bindings", i, "agentId") == agentID) && jsonnode.Equal(w.config.Get("bindings", i, "match"), match)
}

// Unbind removes the bindings with exactly this match: one agent's, or everyone's if agentID is empty.
func (w *Workspace) Unbind(ctx context.Context, agentID string, route Route) (*Bound, error) {
	match, err := route.match()
	if err != nil {
		return nil, err
	}
	bound := &Bound{Removed: []any{}}
	bound.Result, err = w.Change(ctx, fmt.Sprint("unbind ", match["channel"]), func(set *change.Set) error {
		goes := func(i int) bool { return w.isBinding(i, agentID, match) }
		for i, binding := range w.Bindings() {
			if goes(i) {
				bound.Removed = append(bound.Removed, binding)
			}
		}
		removed := w.takeOut(goes, "bindings")
		if bound.RemovedCount = len(removed); bound.RemovedCount > 0 {
			set.Note = removal{Bindings: removed}
		}
		return nil
	})
	bound.Bindings = w.Bindings()
	return bound, err
}

// takeOut deletes items from a list in openclaw.json, and returns them as they were written.
func (w *Workspace) takeOut(goes func(index int) bool, list ...any) (removed []jsonnode.Raw) {
	for i := w.config.Len(list...) - 1; i >= 0; i-- {
		if goes(i) {
			removed = append([]jsonnode.Raw{w.config.Source(append(slices.Clip(list), i)...)}, removed...)
			w.config.Delete(i, list...)
		}
	}
	return removed
}
