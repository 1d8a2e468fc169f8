package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"rein/internal/app/doctor"
	"rein/internal/flow"
)

// Project prints what init found and wrote.
func (p *Printer) Project(project *doctor.Project) {
	p.Line("%s", bold("Tests"))
	if tests := project.Tests; tests != nil {
		p.fields("suites", tests.Commands)
		p.tests(tests)
		p.field("time", "%s", lasting(tests.Seconds))
		p.setup(project.Setup)
	}
	p.block("  ", project.Error, red)

	p.heading("Agent programs")
	var rows [][]styled
	for _, program := range project.Programs {
		rows = append(rows, append([]styled{unstyled(program.Name)}, programState(program)...))
	}
	p.table("  ", nil, rows)

	p.heading("Settings")
	p.written(project)
	for _, note := range project.Notes {
		p.Line("  %s", yellow(note))
	}
}

func (p *Printer) setup(s doctor.Setup) {
	p.heading("Workspace")
	p.field("takes", "%s", cmp.Or(joined(atMost(s.Installed, mostListed)...), "no ignored folder"))
	p.fieldText("copy", joined(s.Copy...))
	p.fieldText("setup", strings.Join(s.Command, " "))
	p.field("ready in", "%s", lasting(s.Seconds))
}

func programState(program doctor.AgentProgram) []styled {
	switch {
	case !program.Installed:
		return []styled{dim("not installed"), {}}
	case program.Error != "":
		return []styled{yellow("not ready"), unstyled(program.Error)}
	case program.KeyOrigin != "":
		return []styled{green("has a key"), unstyled(joined(program.Version, program.KeyOrigin))}
	case program.LoggedIn:
		return []styled{green("logged in"), unstyled(program.Version)}
	default:
		return []styled{yellow("not logged in"), unstyled(program.Version)}
	}
}

func (p *Printer) written(project *doctor.Project) {
	switch {
	case len(project.Written) == 0:
		p.Line("  Nothing was written%s.", when(project.OK, ": the defaults and your settings are enough"))
	case project.DryRun:
		p.Line("  Would add to %s:", project.File)
	default:
		p.Line("  Added to %s:", project.File)
	}
	for _, key := range slices.Sorted(maps.Keys(project.Written)) {
		p.Line("    %s: %s", key, flow.Format(project.Written[key]))
	}
}
