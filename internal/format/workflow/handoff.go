package workflow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// originInput tells a handoff's target where it was called from.
const originInput = "_handoff"

func (r *reader) handoff(n *node) {
	s, keys := n.step, n.keys
	s.Kind, s.Subflow = flow.KindFlow, &flow.Subflow{}
	if limit := keys.duration("waitTimeoutMs", time.Millisecond); keys.text("mode") == "wait-for-completion" {
		s.Timeout = limit
	}
	if mapping := keys.object("variableMapping"); mapping != nil {
		for _, member := range mapping.Members {
			if mapping.Get(member.Key.Text) == member.Value {
				s.Subflow.With = append(s.Subflow.With, flow.Pair{Name: inputName(member.Key.Text), Value: r.mapped(n, member.Value), Pos: member.Key.Pos})
			}
		}
	}
	s.Subflow.With = append(s.Subflow.With, flow.Pair{Name: originInput, Value: r.origin(n), Pos: s.Pos})
	team := keys.string("targetTeamId")
	if target := keys.required("a handoff node", "targetWorkflowId"); target != nil {
		s.Subflow.Name = flow.Word{Text: r.findTarget(target, r.folderOf(team)), Pos: target.Pos}
	}
}

func (r *reader) mapped(n *node, value *jsonnode.Node) flow.Template {
	if value.Is(jsonnode.String) {
		return r.template(n, value)
	}
	return flow.Literal(flow.Format(value.Value()), value.Pos)
}

func (r *reader) origin(n *node) flow.Template {
	fixed := flow.Format(map[string]string{"sourceTeamId": r.teamID(), "sourceWorkflowId": r.id, "sourceWorkflowName": r.name, "sourceNodeId": n.id})
	return flow.Template{Pos: n.step.Pos, Parts: []flow.Part{
		{Text: strings.TrimSuffix(fixed, "}") + `,"sourceRunId":"`}, {Ref: &flow.Ref{Source: flow.FromRun, Name: "id", Pos: n.step.Pos}}, {Text: `"}`},
	}}
}

// folderOf is where a team keeps its workflows. Without teams, they are beside the file.
func (r *reader) folderOf(team *jsonnode.Node) string {
	switch {
	case r.team == "":
		return filepath.Dir(r.Path)
	case team == nil || team.Text == r.teamID():
		return filepath.Join(r.team, workflowsFolder)
	case strings.ContainsAny(team.Text, `/\`):
		r.add(diag.Errorf(team.Pos, "path_outside", "%s is a path, not a team's id", team.Text).WithHint("give the id alone"))
		return ""
	}
	return filepath.Join(filepath.Dir(r.team), teamPrefix+team.Text, workflowsFolder)
}

// findTarget gives the path of a workflow in dir from the file's own folder, or "".
func (r *reader) findTarget(target *jsonnode.Node, dir string) string {
	if dir == "" {
		return ""
	}
	if !filepath.IsLocal(target.Text) {
		r.add(outside(target))
		return ""
	}
	entries, _ := os.ReadDir(dir) // a folder that is absent has no workflows
	var files, ids []string
	for _, entry := range entries {
		if !entry.IsDir() && strings.EqualFold(filepath.Ext(entry.Name()), ".json") {
			files, ids = append(files, entry.Name()), append(ids, Stem(entry.Name()))
		}
	}
	i := slices.IndexFunc(files, func(file string) bool {
		return strings.EqualFold(file, target.Text) || strings.EqualFold(Stem(file), Stem(target.Text))
	})
	if i < 0 {
		i = slices.IndexFunc(files, func(file string) bool { return r.isCalled(filepath.Join(dir, file), target.Text) })
	}
	if i < 0 {
		r.add(diag.Errorf(target.Pos, "unknown_flow", "there is no workflow %q in %s", target.Text, r.Display(dir)).
			WithHint("put %s.workflow.json there", target.Text).OrSuggest(diag.Suggest(target.Text, ids)))
		return ""
	}
	path, _ := filepath.Rel(filepath.Dir(r.Path), filepath.Join(dir, files[i])) // both are absolute
	return path
}

// Stem is the name of a workflow's file without its endings.
func Stem(file string) string {
	for _, ending := range []string{".json", ".workflow"} {
		if strings.EqualFold(filepath.Ext(file), ending) {
			file = file[:len(file)-len(ending)]
		}
	}
	return file
}

func (r *reader) isCalled(path, name string) bool {
	file, err := r.Read(path)
	if err != nil {
		return false
	}
	root, _ := jsonnode.Parse(path, file.Text) // an invalid file matches no name
	return root.Get("nodes") != nil && slices.ContainsFunc([]*jsonnode.Node{root.Get("id"), root.Get("name")}, func(n *jsonnode.Node) bool {
		return n.Is(jsonnode.String) && n.Text == name
	})
}

// Fit drops the inputs that a handoff passes but its target never reads, which the format allows. It warns of inputs
// that the target reads but is not passed.
func Fit(handoff *flow.Step, target *flow.Flow) (problems diag.List) {
	call, read, passed := handoff.Subflow, map[string]bool{}, map[string]bool{}
	for _, pair := range call.With {
		passed[pair.Name] = true
	}
	for _, input := range target.Inputs {
		if read[input.Name] = true; !passed[input.Name] {
			problems.Add(diag.Warnf(call.Name.Pos, "missing_input", "%s is not passed %s, so %s stays as written there", target.Name, input.Name, *input.Default).
				WithHint("add it to variableMapping").In(handoff.ID))
		}
	}
	call.With = slices.DeleteFunc(call.With, func(pair flow.Pair) bool { return !read[pair.Name] })
	return problems
}

// Place keeps a handoff's target in its own team's folder, if the run's first workflow is of another team. A target
// that only calls the settings' tools needs no folder of its own.
func Place(target *flow.Flow, path, first string) {
	team := teamOf(path)
	if team == "" || team == teamOf(first) {
		return
	}
	target.Workdir = ""
	if slices.ContainsFunc(target.Steps, func(s *flow.Step) bool {
		return s.Agent != nil || s.Write != nil || s.Run != nil && s.Run.Tool.Text == "" ||
			slices.ContainsFunc(s.Refs(), func(ref flow.Ref) bool { return ref.Source == flow.FromFile })
	}) {
		target.TeamFolder = team
	}
}
