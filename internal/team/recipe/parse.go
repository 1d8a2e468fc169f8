package recipe

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/markdown"
	"rein/internal/text/yamlnode"
)

// Parse reads a recipe from text that package textfile has decoded. It always returns a recipe, whose Problems say
// whether it can be used. The id defaults to the file's name.
func Parse(file, text string) *Recipe {
	r := &reader{Recipe: &Recipe{Path: file, Text: text, ID: stem(file)}}
	if root := r.frontMatter(); root != nil {
		r.read(root)
	}
	r.Problems = r.yaml.Problems.Sorted()
	return r.Recipe
}

func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

type reader struct {
	*Recipe
	yaml yamlnode.Reader
}

func (r *reader) problem(pos diag.Pos, kind, hint, format string, args ...any) {
	r.yaml.Problems.Add(diag.Errorf(pos, kind, format, args...).WithHint("%s", hint))
}

func (r *reader) warn(pos diag.Pos, kind, hint, format string, args ...any) {
	r.yaml.Problems.Add(diag.Warnf(pos, kind, format, args...).WithHint("%s", hint))
}

func (r *reader) frontMatter() *yamlnode.Node {
	top := diag.Pos{File: r.Path, Line: 1, Column: 1}
	parts := markdown.SplitFrontMatter(r.Text)
	if parts.Closing == "" {
		r.problem(top, "syntax", "start the file with its settings, between two lines of ---", "the recipe has no front matter")
		return nil
	}
	root, problems := yamlnode.Parse(r.Path, parts.PaddedYAML())
	r.yaml.Problems.Add(problems...)
	if root != nil && !root.Is(yamlnode.Map) {
		r.problem(top, "missing_key", "add a line such as id: bakery", "the recipe has no id")
		return nil
	}
	return root
}

func (r *reader) read(root *yamlnode.Node) {
	r.ID = cmp.Or(r.id(r.required(root, "id"), "a recipe's id"), r.ID)
	r.Kind = r.choice(root.Get("kind"), KindAgent, KindTeam)
	r.Name, r.Description = r.text(root, "name"), r.text(root, "description")
	r.RequiredSkills, r.OptionalSkills = r.skills(root.Get("requiredSkills")), r.skills(root.Get("optionalSkills"))
	r.QAChecklist, r.Tools = r.yaml.Bool(given(root.Get("qaChecklist"))), r.toolsOf(root)
	r.Templates = map[string]string{}
	for _, template := range r.yaml.Entries(given(root.Get("templates"))) {
		if template.Is(yamlnode.Scalar) {
			r.Templates[template.Key] = template.Text
		}
	}
	r.each(root.Get("files"), r.file)
	r.each(root.Get("agents"), r.agent)
	r.each(root.Get("cronJobs"), r.cronJob)
	if r.Kind == KindTeam && len(r.Agents) == 0 {
		r.problem(root.Pos, "missing_key", "list its roles, as in agents: [{role: lead}]", "the team has no agents")
	}
	r.checkTemplates()
}

func (r *reader) checkTemplates() {
	check := func(files []File, role string) {
		for _, file := range files {
			if _, err := r.Template(file, role); err != nil {
				r.yaml.Problems.Add(err.(diag.Problem)) //nolint:errorlint // Template returns nothing else
			}
		}
	}
	if r.Kind == KindAgent || len(r.Agents) == 0 {
		check(r.Files, "")
		return
	}
	for _, agent := range r.Agents {
		check(r.RoleFiles(), agent.Role)
	}
	for _, file := range r.Files {
		if _, found := r.Templates[file.Template]; !found && file.IsShared() { // only a warning, since the format allows it
			hint := cmp.Or(diag.DidYouMean(diag.Suggest(file.Template, slices.Sorted(maps.Keys(r.Templates)))), "add it under templates")
			r.warn(file.Pos, "unknown_template", hint, "there is no template %q, so the team does not get the recipe's %s", file.Template, file.Path)
		}
	}
}

// given returns nil for a YAML null, so that it is treated as absent.
func given(n *yamlnode.Node) *yamlnode.Node {
	if n.Is(yamlnode.Null) {
		return nil
	}
	return n
}

func (r *reader) text(n *yamlnode.Node, key string) string {
	return strings.TrimSpace(r.yaml.Text(given(n.Get(key))))
}

// required finds the first of the keys that is not blank.
func (r *reader) required(n *yamlnode.Node, keys ...string) *yamlnode.Node {
	for _, key := range keys {
		if r.text(n, key) != "" {
			return n.Get(key)
		}
	}
	r.problem(n.Pos, "missing_key", "give it a value", "%s is missing", keys[0])
	return nil
}

func (r *reader) trimmed(n *yamlnode.Node) string { return strings.TrimSpace(r.yaml.Text(n)) }

func (r *reader) id(n *yamlnode.Node, what string) string {
	id := r.trimmed(given(n))
	if err := CheckID(what, id); id != "" && err != nil {
		r.problem(n.Pos, "bad_id", "rename it", "%v", err)
		return ""
	}
	return id
}

func (r *reader) choice(n *yamlnode.Node, words ...string) string {
	for _, word := range words {
		if n.Is(yamlnode.Scalar) && strings.EqualFold(n.Text, word) {
			return word
		}
	}
	return r.yaml.Choice(given(n), words)
}

func (r *reader) each(list *yamlnode.Node, read func(*yamlnode.Node)) {
	for _, item := range given(list).Items() {
		if item.Is(yamlnode.Map) {
			read(item)
		} else {
			r.yaml.Mismatch(item, "a list of maps", "[{key: value}]")
		}
	}
}

func (r *reader) skills(n *yamlnode.Node) []string {
	slugs := []string{}
	for _, item := range given(n).Items() {
		if slug := r.id(item, "a skill's name"); slug != "" {
			slugs = append(slugs, slug)
		}
	}
	return slugs
}

func (r *reader) file(n *yamlnode.Node) {
	where, template := r.required(n, "path"), r.required(n, "template")
	if where == nil || template == nil {
		return
	}
	name := path.Clean(strings.ReplaceAll(r.trimmed(where), `\`, "/"))
	if !filepath.IsLocal(name) || name == "." {
		r.problem(where.Pos, "bad_path", "use a relative path without ..", "%q is not a file inside the agent's folder", where.Text)
	}
	r.Files = append(r.Files, File{Path: name, Template: r.trimmed(template), Mode: r.choice(n.Get("mode"), CreateOnly, Overwrite), Pos: template.Pos})
}

func (r *reader) agent(n *yamlnode.Node) {
	agent := Agent{
		Role: r.id(r.required(n, "role"), "a role"), Name: r.text(n, "name"),
		AgentID: r.id(n.Get("agentId"), "an agent's id"), Tools: r.toolsOf(n),
	}
	if beat := n.Get("heartbeat"); len(r.yaml.Entries(given(beat))) > 0 {
		agent.Heartbeat = &Heartbeat{r.yaml.Bool(given(beat.Get("enabled"))), r.text(beat, "schedule"), r.text(beat, "channel")}
	}
	if agent.Role == "" {
		return
	}
	if slices.ContainsFunc(r.Agents, func(other Agent) bool { return strings.EqualFold(other.Role, agent.Role) }) {
		r.problem(n.Pos, "duplicate_id", "rename one of them", "the role %q is there twice", agent.Role)
	}
	r.Agents = append(r.Agents, agent)
}

var cronJobKeys = []string{
	"id", "schedule", "message", "task", "prompt", "name", "description", "timezone",
	"agentId", "channel", "to", "delivery", "timeoutSeconds", "enabledByDefault",
}

func (r *reader) cronJob(n *yamlnode.Node) {
	for _, entry := range n.Children {
		if !slices.Contains(cronJobKeys, entry.Key) {
			r.warn(entry.KeyPos, "unknown_key", diag.Choose(entry.Key, cronJobKeys), "a job has no key %q, so it is ignored", entry.Key)
		}
	}
	schedule := r.required(n, "schedule")
	job := CronJob{
		ID: r.trimmed(r.required(n, "id")), Schedule: r.trimmed(schedule), Message: r.trimmed(r.required(n, "message", "task", "prompt")),
		Name: r.text(n, "name"), Description: r.text(n, "description"), Timezone: r.text(n, "timezone"),
		AgentID: r.text(n, "agentId"), Channel: r.text(n, "channel"), To: r.text(n, "to"),
		Delivery: r.choice(n.Get("delivery"), "none", "announce"), TimeoutSeconds: r.yaml.Int(given(n.Get("timeoutSeconds")), 0),
		EnabledByDefault: r.yaml.Bool(given(n.Get("enabledByDefault"))), Pos: cmp.Or(schedule, n).Pos,
	}
	if job.ID != "" && slices.ContainsFunc(r.CronJobs, func(other CronJob) bool { return other.ID == job.ID }) {
		r.problem(n.Pos, "duplicate_id", "rename one of them", "the job %q is there twice", job.ID)
	}
	r.CronJobs = append(r.CronJobs, job)
}
