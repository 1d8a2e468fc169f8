package settings

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/settings/trust"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
	"rein/internal/text/yamlnode"
)

// DefaultDailyCap is what all scheduled runs may spend in a day when no setting says.
const DefaultDailyCap = 20 * meter.Dollar

// These name the keys of a project's rein.yaml by their paths, where * is a name of the user's.
// A key in none of them needs trust, so a new setting is guarded until someone decides otherwise.
var (
	// Each entry of a section is asked for by itself.
	sections = strings.Fields("worktree providers mcp tools network media media.drivers media.drivers.*")
	// A test command runs in the sandbox, and the others choose among what the user has.
	harmless = strings.Fields("test tiers patience silence media.image media.video media.audio media.drivers.*.model")
	effects  = map[string]string{
		"context": trust.Runs, "setup": trust.Runs, "tools.*": trust.Runs, "media.skills": trust.Runs,
		"notify": trust.Connects, "mcp.*": trust.Connects, "media.drivers.*.url": trust.Sends,
		"network.proxy": trust.Sends, "network.no_proxy": trust.Sends, "network.authorities": trust.Sends,
		"prices": trust.Spends, "media.price": trust.Spends, "daily_cap": trust.Spends,
	}
)

// readProjectConfig reads the whole file for its mistakes and secrets, and keeps only what is trusted.
func (r *reader) readProjectConfig(root *yamlnode.Node) {
	s := r.settings
	whole := &reader{settings: s.blank()}
	for name, weaker := range s.Providers {
		whole.settings.Providers[name] = Provider{Provider: flow.Provider{Name: weaker.Name}, Tiers: map[string]string{}}
	}
	whole.readConfig(root)
	r.Problems.Add(whole.Problems...)
	s.Secrets = append(s.Secrets, whole.settings.Secrets...)
	if root.Is(yamlnode.Map) {
		kept := &reader{settings: s} // Its problems would repeat those above.
		kept.readConfig(guard{r, whole.settings}.trusted(root, "", ""))
	}
}

// guard puts one file's requests to the user's consent.
type guard struct {
	*reader
	whole *Settings // as that file alone would make them
}

// trusted copies a map, less the entries that wait for the user. The map's path has the user's
// names, and its pattern has * for them.
func (g guard) trusted(n *yamlnode.Node, path, pattern string) *yamlnode.Node {
	kept := *n
	kept.Children = nil
	named := slices.Contains([]string{"providers.", "mcp.", "tools.", "media.drivers."}, pattern)
	for _, entry := range n.Children {
		key := pattern + entry.Key
		if named {
			key = pattern + "*"
		}
		switch {
		case key == "worktree" && entry.Is(yamlnode.Map): // Its keys are those of the top.
			entry = g.trusted(entry, "", "")
		case slices.Contains(sections, key) && entry.Is(yamlnode.Map):
			entry = g.trusted(entry, path+entry.Key+".", key+".")
		case !named && strings.HasPrefix(entry.Key, "x-"):
		case !g.allows(entry, path+entry.Key, key):
			continue
		}
		kept.Children = append(kept.Children, entry)
	}
	return &kept
}

func (g guard) allows(n *yamlnode.Node, path, key string) bool {
	if slices.Contains(harmless, key) || !n.Is(yamlnode.Scalar) && len(n.Children) == 0 {
		return true
	}
	// A key that is no setting is an error already, and asks for nothing.
	if slices.ContainsFunc(g.Problems, func(p diag.Problem) bool { return p.Pos == n.KeyPos && p.Kind == "unknown_key" }) {
		return false
	}
	request := trust.Request{
		Pos: n.KeyPos, What: path, Effect: cmp.Or(effects[key], trust.Widens), Value: flow.Format(n.Data()),
	}
	switch key {
	case "provider", "providers.*":
		block := new(reader{settings: g.whole}).block(n)
		if request.Effect = trust.ProviderEffect(block, g.settings.startDir); request.Effect == "" {
			return true
		}
		request.Commands = block.Command
	case "daily_cap":
		if g.whole.DailyCap <= cmp.Or(g.settings.DailyCap, DefaultDailyCap) {
			return true
		}
	case "prices":
		request.Content = digestOf(g.whole.prices)
	case "network.proxy":
		// With no line, the problem does not quote the password.
		request.Pos, request.Value, request.Content = diag.Pos{File: n.Pos.File}, shownAddress(n.Text), n.Text
	case "network.authorities":
		request.Content = provider.ReadCertificates(g.whole.network["NODE_EXTRA_CA_CERTS"].value)
	case "media.skills":
		request.Folders = g.whole.Media.Skills
	case "context", "setup", "tools.*", "notify", "mcp.*":
		request.Commands = textsIn(n)
	}
	return g.ask(request)
}

// ask reports a request that waits as an error, which stops whatever would have used the setting.
func (r *reader) ask(request trust.Request) bool {
	if request = r.settings.Consent.Ask(request); !request.Trusted {
		r.settings.Untrusted = append(r.settings.Untrusted, request)
	}
	return request.Trusted
}

func textsIn(n *yamlnode.Node) (texts []string) {
	if n.Is(yamlnode.Scalar) {
		return []string{n.Text}
	}
	for _, child := range n.Children {
		texts = append(texts, textsIn(child)...)
	}
	return texts
}

// digestOf is empty for a file that cannot be read, which is reported when it is used.
func digestOf(path string) string {
	if file, err := textfile.Read(path); err == nil {
		return file.Digest
	}
	return ""
}
