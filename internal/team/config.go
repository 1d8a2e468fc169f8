package team

import (
	"fmt"
	"strings"

	"rein/internal/sys/paths"
)

const mainAgent = "main"

func (w *Workspace) entries() int { return w.config.Len("agents", "list") }

func (w *Workspace) entryID(entry int) string { return w.config.String("agents", "list", entry, "id") }

// entryOf is an agent's index in agents.list, or -1.
func (w *Workspace) entryOf(id string) int {
	for i := range w.entries() {
		if strings.EqualFold(w.entryID(i), id) {
			return i
		}
	}
	return -1
}

// entryFolder is an entry's workspace, or "".
func (w *Workspace) entryFolder(entry int) string {
	if entry < 0 {
		return ""
	}
	if dir := w.config.String("agents", "list", entry, "workspace"); dir != "" {
		return w.abs(dir)
	}
	return ""
}

// register creates or updates an agent's entry in openclaw.json. It preserves the entry's other keys, and any part of
// its tool policy that the recipe does not set.
func (w *Workspace) register(agent *Agent, dir string, owner Owner) error {
	w.ensureMain()
	i := w.entryOf(agent.ID)
	if i < 0 {
		i = w.entries()
		w.config.Insert(map[string]string{"id": agent.ID}, i, "agents", "list")
	}
	if old := w.entryFolder(i); w.belongsElsewhere(old, owner) {
		return fmt.Errorf("the agent %s already works in %s; choose another id, or take its entry out of %s", agent.ID, old, w.ConfigPath)
	} else if old != dir {
		w.config.Set(dir, "agents", "list", i, "workspace")
	}
	w.config.Set(agent.Name, "agents", "list", i, "identity", "name")
	if tools := agent.Tools; tools != nil {
		if tools.Profile != "" {
			w.config.Set(tools.Profile, "agents", "list", i, "tools", "profile")
		}
		if tools.Allow != nil {
			w.config.Set(tools.Allow, "agents", "list", i, "tools", "allow")
		}
		if tools.Deny != nil {
			w.config.Set(tools.Deny, "agents", "list", i, "tools", "deny")
		}
	}
	return w.config.Err
}

// belongsElsewhere reports whether dir is the main workspace or in another owner's folder.
func (w *Workspace) belongsElsewhere(dir string, owner Owner) bool {
	for _, id := range w.folderIDs() {
		if w.folder(id) != owner.Dir && paths.Within(w.folder(id), dir) {
			return true
		}
	}
	return dir == w.Dir
}

// ensureMain adds an entry for the main agent, which the host assumes only while the list is empty. It does not change
// which agent is the default.
func (w *Workspace) ensureMain() {
	if w.entryOf(mainAgent) >= 0 {
		return
	}
	at := w.entries()
	w.config.Insert(map[string]string{"id": mainAgent}, at, "agents", "list")
	if at == 0 {
		w.config.Set(true, "agents", "list", at, "default")
	}
	w.config.Set(w.Dir, "agents", "list", at, "workspace")
	if w.config.Get("agents", "defaults", "sandbox").Absent() {
		w.config.Set("off", "agents", "list", at, "sandbox", "mode")
	}
}
