package run

import (
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/settings"
	"rein/internal/settings/trust"
	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
	"rein/internal/text/diag"
)

// wait holds the run back for requests that the user has not allowed.
func (s *Prepared) wait(requests ...trust.Request) {
	for _, request := range trust.Waiting(requests) {
		s.Untrusted = append(s.Untrusted, request)
		s.Problems.Add(request.Problem())
	}
}

// askForAddresses holds the run back if one of its providers would read an address that was left out.
func (s *Prepared) askForAddresses(used []string) {
	if !s.Media.Rehearsal && s.Model.AnyStep(func(step *flow.Step) bool { return step.Media != nil }) {
		used = append(used, settings.MediaDrivers)
	}
	s.wait(s.Settings.UntrustedAddresses(used...)...)
}

// askForFlow puts what a flow's files ask for to the user's consent. named is Choices.Named.
func (s *Prepared) askForFlow(home, named string) {
	rootIsProjects := s.isProjects(s.Model.Pos.File, home)
	for _, f := range s.Model.WithSubflows() {
		file, isRoot := paths.From(s.StartDir, f.Pos.File), f == s.Model
		if format.IsBuiltin(f.Pos.File) {
			s.askForRoles(f)
			continue
		}
		var requests []trust.Request
		projects := s.isProjects(f.Pos.File, home)
		if projects {
			requests = trust.OfFlow(f, s.StartDir)
		}
		// To name a flow is to name those that it calls, unless the project has slipped one in under a flow from elsewhere.
		slippedIn := projects && !rootIsProjects && !isRoot
		usersOwn := paths.Holds(home, file) || !projects && s.Flows != "" && paths.Holds(s.Flows, file)
		if named == "" && !usersOwn || slippedIn {
			requests = append(requests, trust.OfRunSteps(f)...)
		}
		// A person who gives both the folder and the name has given the path.
		byPath := format.IsPath(named) || named != "" && s.Flows != "" && paths.Holds(s.Flows, file)
		if name, hides := s.Finder().Hides(file); hides && projects && (isRoot && !byPath || slippedIn) {
			requests = append(requests, trust.Request{
				Pos: diag.Pos{File: file}, What: trust.HidingFlow, Effect: trust.Replaces, Value: name,
				Content: trust.Meaning(f), Commands: commandsOf(f),
			})
		}
		s.wait(s.ask(requests)...)
	}
}

func commandsOf(f *flow.Flow) (commands []string) {
	for _, request := range trust.OfRunSteps(f) {
		commands = append(commands, request.Commands...)
	}
	return commands
}

// askForRoles asks for the roles that a library flow takes from the project.
func (s *Prepared) askForRoles(f *flow.Flow) {
	for _, step := range f.Steps {
		if a := step.Agent; a != nil && !a.RoleText.Empty() && !format.IsBuiltin(a.RoleText.Pos.File) {
			s.wait(s.ask([]trust.Request{{
				Pos: diag.Pos{File: a.RoleText.Pos.File}, What: trust.HidingRole, Effect: trust.Replaces, Value: a.Role, Content: a.RoleText.String(),
			}})...)
		}
	}
}

// askForScripts is askForFlow for a run's own copy of its flow. That was allowed when the run began,
// and cannot have changed, but the scripts that it names can.
func (s *Prepared) askForScripts(home string) {
	for _, f := range s.Model.WithSubflows() {
		if s.isProjects(f.Pos.File, home) {
			requests := s.ask(trust.OfFlow(f, s.StartDir))
			s.wait(slices.DeleteFunc(requests, func(r trust.Request) bool { return len(r.Scripts) == 0 })...)
		}
	}
}

func (s *Prepared) ask(requests []trust.Request) []trust.Request {
	for i, request := range requests {
		request.File = paths.From(s.StartDir, request.File)
		requests[i] = s.Settings.Consent.Ask(request)
	}
	return requests
}

// isProjects reports whether a flow's file may have come with a project, or from an agent that worked on one.
func (s *Prepared) isProjects(file, home string) bool {
	path := paths.From(s.StartDir, file)
	if format.IsBuiltin(file) || paths.Holds(home, path) {
		return false
	}
	return trust.Repository(filepath.Dir(path)) != "" || slices.ContainsFunc([]string{s.StartDir, s.project()}, func(dir string) bool {
		return paths.Within(dir, path) || paths.Holds(dir, path)
	})
}

// TrustCommand is the command that lists all that this run asks for, in the folder where it starts.
func (s *Prepared) TrustCommand() string {
	words := []string{"rein", "trust"}
	listed := slices.ContainsFunc(s.Finder().List(), func(at format.Location) bool { return at.Path == s.Flow })
	if !listed && !format.IsBuiltin(s.Flow) && slices.ContainsFunc(s.Untrusted, func(r trust.Request) bool {
		return !slices.Contains(s.Settings.Files, r.File)
	}) {
		words = append(words, proc.Quote(s.Flow))
	}
	if s.Flows != "" {
		words = append(words, "--flows", proc.Quote(s.Flows))
	}
	if s.project() != s.StartDir && !s.AgentsFolder {
		words = append(words, "--workdir", proc.Quote(s.project()))
	}
	return strings.Join(words, " ")
}

// nameTrustCommand puts the exact command in the hint of each request that waits.
func (s *Prepared) nameTrustCommand() {
	if len(s.Untrusted) == 0 {
		return
	}
	command := s.TrustCommand()
	for i, problem := range s.Problems {
		if problem.Kind == trust.Kind {
			s.Problems[i] = problem.WithHint("read it, and allow it with `%s` in %s", command, s.StartDir)
		}
	}
}

// Lenient turns the requests that wait into warnings, for a caller that only describes the run.
func (s *Prepared) Lenient() {
	for i, problem := range s.Problems {
		if problem.Kind == trust.Kind {
			s.Problems[i].Severity = diag.Warning
		}
	}
}
