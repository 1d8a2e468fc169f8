package work

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"rein/internal/text/frontmatter"
	"rein/internal/work/codemap"
	"rein/internal/work/contract"
)

var stateKeys = []string{"active_work_item", "status", "updated_at", "git_commit", "execution_context"}

// state is state.md.
type state struct {
	document
	active, status string
	expected       Context
}

func stateOf(d document) *state {
	s := &state{document: d, status: d.Text("status")}
	s.active, _ = itemID(d.Text("active_work_item")) // drift reports these errors
	s.expected, _ = contextOf(frontmatter.Value(d.Fields.Get("execution_context")))
	return s
}

func (p *Project) readState() (*state, error) {
	d, err := p.readDocument(stateFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errNoState
	case errors.As(err, new(*Error)):
		return nil, err
	case err != nil:
		return nil, Refuse("STATE_PARSE_ERROR", "%s", explain(stateFile, err))
	default:
		return stateOf(d), nil
	}
}

var errNoState = &Error{"STATE_NOT_FOUND", "there is no " + stateFile + "; `rein work scaffold init --actor flow` makes it"}

// State is the front matter of state.md, with its text as _prose_body.
func (p *Project) State() (map[string]any, error) {
	s, err := p.readState()
	if err != nil {
		return nil, err
	}
	fields := s.Data()
	fields["_prose_body"] = strings.TrimSpace(s.Body)
	return fields, nil
}

// Drift is one failed check of the records.
type Drift struct {
	Field    string `json:"field"`
	Expected string `json:"expected"`
	Actual   any    `json:"actual"`
}

// Audit lists all the failed checks.
type Audit struct {
	Valid bool    `json:"valid"`
	Drift []Drift `json:"drift"`
}

// OK implements Judged.
func (a Audit) OK() bool { return a.Valid }

func auditOf(drift ...Drift) Audit { return Audit{len(drift) == 0, append([]Drift{}, drift...)} }

func describe(drift []Drift) (lines []string) {
	for _, d := range drift {
		actual, _ := d.Actual.(string)
		lines = append(lines, d.Field+": expected "+d.Expected+"; found "+cmp.Or(actual, "something else"))
	}
	return lines
}

// ValidateState validates state.md and the active work item.
func (p *Project) ValidateState() Audit {
	s, err := p.readState()
	switch {
	case errors.Is(err, errNoState):
		return auditOf(Drift{"state.md", "the file", err.Error()})
	case err != nil:
		return auditOf(Drift{"frontmatter", "a YAML map", err.Error()})
	default:
		return auditOf(p.drift(s)...)
	}
}

// AuditOpen validates the state, the active work item, the map and the memory.
func (p *Project) AuditOpen() Audit {
	drift := p.ValidateState().Drift
	if _, err := p.readMap(mapFile); err != nil {
		drift = append(drift, Drift{"map.json", "a " + codemap.Schema + " map", err.Error()})
	}
	for _, fault := range p.CheckMemory().Errors {
		drift = append(drift, Drift{"memory.md", "a valid memory", fault})
	}
	return auditOf(drift...)
}

func (p *Project) drift(s *state) []Drift {
	drift := s.ownDrift()
	if s.status == contract.Ready || s.active == "" {
		return drift
	}
	it := p.readItem(s.active)
	for _, problem := range it.problems() {
		drift = append(drift, Drift{"work_item." + it.id, "a valid work item", problem})
	}
	if it.status != "" && it.status != s.status {
		drift = append(drift, Drift{"status", it.status + ", as in " + it.id, s.status})
	}
	return drift
}

func (s *state) ownDrift() (drift []Drift) {
	fields := s.Data()
	expect := func(holds bool, key, expected string) {
		if !holds {
			drift = append(drift, Drift{key, expected, fields[key]})
		}
	}
	active, present := fields["active_work_item"]
	if s.status == contract.Ready {
		expect(present && active == nil, "active_work_item", "null, while the status is ready")
	} else {
		expect(s.active != "", "active_work_item", "work-item-NNN")
		expect(slices.Contains(itemStatuses, s.status), "status", "one of ready, "+strings.Join(itemStatuses, ", "))
	}
	expect(isDate(s.Text("updated_at")), "updated_at", "an ISO 8601 time")
	expect(fields["git_commit"] == nil || isCommitHash(s.Text("git_commit")), "git_commit", "null, or 7 to 64 hex digits")
	if s.status != contract.Ready || fields["execution_context"] != nil {
		_, faults := contextOf(fields["execution_context"])
		for _, fault := range faults {
			drift = append(drift, Drift{"execution_context", "an execution context", contract.At("state.md", s.Line("execution_context"), fault)})
		}
	}
	return drift
}

func isDate(text string) bool {
	layouts := []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateTime, time.DateOnly, time.RFC1123}
	return slices.ContainsFunc(layouts, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}

// Synced is the answer of SyncState.
type Synced struct {
	Synced          bool     `json:"synced"`
	Checked         []string `json:"fields_checked"`
	Inconsistencies []Drift  `json:"inconsistencies"`
}

// OK implements Judged.
func (s Synced) OK() bool { return s.Synced }

// SyncState is ValidateState in another shape. It changes nothing.
func (p *Project) SyncState() Synced {
	audit := p.ValidateState()
	return Synced{audit.Valid, stateKeys, audit.Drift}
}

// PatchState sets keys of state.md, if the lifecycle allows it and the result is valid.
func (p *Project) PatchState(settings []string) (*Patched, error) {
	fields, patched, err := parseSettings(settings)
	if err != nil {
		return nil, err
	}
	for _, key := range patched.Fields {
		if !slices.Contains(stateKeys, key) {
			return nil, Refuse("INVALID_VALUE", "%s cannot be patched; these can: %s", key, strings.Join(stateKeys, ", "))
		}
	}
	return patched, p.locked(func() error { return p.patchState(fields) })
}

func (p *Project) patchState(fields []frontmatter.Field) error {
	before, err := p.readState()
	if err != nil {
		return err
	}
	change, err := before.with(append(fields, stamp())...)
	if err != nil {
		return writeFailed(err)
	}
	parsed, err := frontmatter.Parse(stateFile, change.text)
	if err != nil {
		return Refuse("INVALID_VALUE", "%v", err)
	}
	after := stateOf(document{Document: parsed})
	if _, known := stateLifecycle[before.status]; known { // an invalid status may change to any other
		if err := stateLifecycle.check("the state", before.status, after.status); err != nil {
			return err
		}
	}
	if drift := p.drift(after); len(drift) > 0 {
		return Refuse("INVALID_STATE", "%s", listed("the state would not be valid:", describe(drift)))
	}
	return p.save(change)
}
