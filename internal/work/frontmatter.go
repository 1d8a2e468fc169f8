package work

import (
	"errors"
	"path"
	"slices"

	"rein/internal/text/diag"
	"rein/internal/text/frontmatter"
	"rein/internal/work/contract"
)

func (p *Project) frontMatterOf(name string) (document, error) {
	if name == "" {
		return document{}, Refuse("INVALID_INPUT", "a file is required")
	}
	d, err := p.readDocument(name)
	problem, isProblem := errors.AsType[diag.Problem](err)
	switch {
	case err == nil, errors.As(err, new(*Error)):
		return d, err
	case !isProblem:
		return d, Refuse("PATH_NOT_FOUND", "%s", explain(name, err))
	case problem.Kind == frontmatter.Missing:
		return d, Refuse("FRONTMATTER_NOT_FOUND", "%s", explain(name, err))
	default:
		return d, Refuse("FRONTMATTER_PARSE_ERROR", "%s", explain(name, err))
	}
}

// FrontMatter is a file's front matter, or just the given keys of it.
func (p *Project) FrontMatter(file string, keys []string) (map[string]any, error) {
	d, err := p.frontMatterOf(file)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return d.Data(), nil
	}
	chosen := map[string]any{}
	for _, key := range keys {
		chosen[key] = frontmatter.Value(d.Fields.Get(key))
	}
	return chosen, nil
}

// Patched is the answer of a change to front matter.
type Patched struct {
	Patched bool     `json:"patched"`
	Fields  []string `json:"fields"`
	DryRun  bool     `json:"dry_run,omitempty"`
	Text    string   `json:"text,omitempty"` // what a dry run would write
}

func parseSettings(settings []string) (fields []frontmatter.Field, patched *Patched, err error) {
	if len(settings) == 0 {
		return nil, nil, Refuse("INVALID_INPUT", "--set KEY=VALUE is required")
	}
	patched = &Patched{Patched: true}
	for _, setting := range settings {
		f, ok := frontmatter.ParseField(setting)
		if !ok {
			return nil, nil, Refuse("INVALID_VALUE", "%q is not KEY=VALUE", setting)
		}
		fields, patched.Fields = append(fields, f), append(patched.Fields, f.Key)
	}
	return fields, patched, nil
}

// SetFrontMatter sets keys of a file's front matter. It refuses to set a task's status.
func (p *Project) SetFrontMatter(file string, settings []string, dryRun bool) (*Patched, error) {
	fields, patched, err := parseSettings(settings)
	if err != nil {
		return nil, err
	}
	name, err := p.writable(file)
	if err != nil {
		return nil, err
	}
	if contract.IsTaskFile(path.Base(name)) && slices.Contains(patched.Fields, "status") {
		return nil, Refuse("PROTECTED_PATH", "a task's status is changed only by `rein work task transition`")
	}
	return patched, p.locked(func() error {
		d, err := p.frontMatterOf(file)
		if err != nil {
			return err
		}
		change, err := d.with(fields...)
		if err != nil {
			return writeFailed(err)
		}
		if dryRun {
			patched.Patched, patched.DryRun, patched.Text = false, true, change.text
			return nil
		}
		return p.save(change)
	})
}
