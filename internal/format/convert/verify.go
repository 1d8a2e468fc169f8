package convert

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/text/diag"
)

const runAsItIs = "change that part, or run the file as it is"

// verify loads the printed files, and names each part of the flow that came back different.
func (p *printer) verify(name string) (problems diag.List) {
	loaded, complaints := folder.Load(folder.Source{Dir: name}, folder.Options{Roles: p.library, Files: p.files})
	refuse := func(pos diag.Pos, id, what string) {
		problems.Add(diag.Errorf(cmp.Or(pos, p.flow.Pos), "cannot_convert", "flow.yaml cannot spell %s", what).WithHint(runAsItIs).In(id))
	}
	if len(loaded.Steps) == len(p.flow.Steps) {
		for _, key := range differing(headerOf(p.flow), headerOf(loaded)) {
			refuse(p.placeOf(key), "", "the "+key+" of this flow")
		}
		for i, s := range p.flow.Steps {
			for _, key := range differing(p.stepOf(s, s), p.stepOf(loaded.Steps[i], s)) {
				refuse(s.Pos, s.ID, "the "+key+" of step "+s.ID)
			}
		}
	}
	for _, complaint := range complaints {
		if complaint.Severity == diag.Error && len(problems) == 0 {
			pos := p.flow.Pos
			if i, found := flow.NewGraph(p.flow).Index(complaint.NodeID); found {
				pos = p.flow.Steps[i].Pos
			}
			refuse(pos, complaint.NodeID, "this: "+complaint.Message)
		}
	}
	return problems
}

func (p *printer) placeOf(key string) diag.Pos {
	if triggers := running(p.flow.Triggers); key == "triggers" && len(triggers) > 0 {
		return triggers[len(triggers)-1].Pos
	}
	if key == "instructions" {
		return p.flow.Instructions.Pos
	}
	return p.flow.Pos
}

// headerOf returns the parts of a flow that verify compares, apart from its steps.
func headerOf(f *flow.Flow) map[string]any {
	bare := *f
	bare.Name, bare.Steps, bare.Subflows = "", nil, nil
	bare.Triggers, bare.Instructions = running(f.Triggers), f.Instructions.Trimmed()
	return tree(bare)
}

// stepOf returns the parts of s that verify compares. s is either source or the copy that was read back.
func (p *printer) stepOf(s, source *flow.Step) map[string]any {
	bare := *s
	bare.Attempts, bare.NeedsAll = s.MaxAttempts(), needsAll(s)
	bare.Needs = slices.Concat(
		slices.DeleteFunc(slices.Clone(s.Needs), func(e flow.Edge) bool { return e.OrderOnly }),
		slices.DeleteFunc(slices.Clone(s.Needs), func(e flow.Edge) bool { return !e.OrderOnly }))
	if source.Redo == nil && s.Redo != nil && s.Redo.VerdictOnly {
		bare.Redo = nil // flow.yaml gives every agent somewhere to send a redo verdict
	}
	if s.Subflow != nil {
		bare.Subflow = &flow.Subflow{Name: flow.Word{Text: cmp.Or(p.subflows[s.Subflow.Key], s.Subflow.Name.Text)}, With: s.Subflow.With}
	}
	if s.Media != nil {
		bare.Media = new(*s.Media)
		bare.Media.Ask = s.Media.Ask.Trimmed()
	}
	if s.Agent != nil {
		a := *s.Agent
		a.Role, a.Prompt, a.Seed = p.role(&a), a.Prompt.Trimmed(), slices.Clone(a.Seed)
		a.Fragments, a.RoleFragment = flow.Template{}, flow.Template{} // These belong to the project, and stay there.
		for i, seed := range a.Seed {
			a.Seed[i].Text = seed.Text.Trimmed()
		}
		bare.Agent = nil
		all := tree(bare)
		maps.Copy(all, tree(a))
		return all
	}
	return tree(bare)
}

// tree converts part of the model to JSON values, without positions or other details of how it was written.
func tree(model any) (object map[string]any) {
	_ = json.Unmarshal([]byte(flow.Format(model)), &object) // the model is plain data
	tidy(object)
	return object
}

func tidy(value any) {
	if items, isList := value.([]any); isList {
		for _, item := range items {
			tidy(item)
		}
	}
	object, _ := value.(map[string]any)
	delete(object, "pos")
	delete(object, "implied")
	for key, child := range object {
		tidy(child)
		switch child := child.(type) {
		case string:
			if key == "source" { // an expression keeps the layout of its file
				object[key] = strings.Join(strings.Fields(child), " ")
			}
		case []any:
			if key == "parts" {
				joinParts(object, child)
			}
		case map[string]any:
			if len(child) == 0 && key != "content" && key != "stdin" { // those two may be empty on purpose
				delete(object, key)
			}
		}
	}
}

// joinParts normalises a template, so that it compares equal however its text was split into parts.
func joinParts(template map[string]any, parts []any) {
	var typed []flow.Part
	if json.Unmarshal([]byte(flow.Format(parts)), &typed) != nil {
		return // it is a user's own list
	}
	if joined := flow.Join(diag.Pos{}, typed...); joined.Empty() {
		delete(template, "parts")
	} else {
		template["parts"] = flow.Format(joined.Parts)
	}
}

func differing(a, b map[string]any) (keys []string) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !reflect.DeepEqual(a[key], b[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}
