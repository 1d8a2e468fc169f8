package run

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/provider/agentconfig"
	"rein/internal/settings/trust"
)

// extra is a hook or an MCP server of the project's, with the user's answer to it.
type extra struct {
	agentconfig.Extra
	request trust.Request
}

// readAgentConfigs reads the project's files for these agent programs. Their deny rules join those that
// the run began with, so that no step can lift one by editing a file.
func (s *Prepared) readAgentConfigs(programs []string) {
	s.extras = map[string][]extra{}
	for _, program := range programs {
		config := agentconfig.Read(program, s.project(), s.Settings.Env)
		s.Problems.Add(config.Problems...)
		if len(config.Deny) > 0 && s.Deny == nil {
			s.Deny = map[string][]string{}
		}
		for _, rule := range config.Deny {
			if !slices.Contains(s.Deny[program], rule) {
				s.Deny[program] = append(s.Deny[program], rule)
			}
		}
		if s.NoProject {
			continue
		}
		for _, e := range config.Extras {
			what := program + "'s hook " + e.Name
			if e.Server != nil {
				what = program + "'s MCP server " + e.Name
			}
			request := trust.Request{Pos: e.Pos, What: what, Effect: trust.Extends, Value: e.Written, Commands: e.Commands}
			s.extras[program] = append(s.extras[program], extra{e, s.Settings.Consent.Ask(request)})
		}
	}
}

// agentProject is step.Runner.Project.
func (s *Prepared) agentProject(program, dir string) (project provider.Project, leftOut []error) {
	project = provider.Project{Deny: s.Deny[program], Hooks: map[string][]json.RawMessage{}, Servers: map[string]provider.Server{}}
	for _, e := range s.extras[program] {
		if !e.request.Trusted {
			continue
		}
		if err := s.Settings.Consent.Unchanged(e.request, dir); err != nil {
			leftOut = append(leftOut, err)
		} else {
			e.AddTo(&project, s.getenv)
		}
	}
	return project, leftOut
}

// equipAgents hands the runner what the project has for agent programs, and remarks on what waits.
func (s *Session) equipAgents() {
	prepared := s.prepared
	s.runner.Project = prepared.agentProject
	var waiting []string
	for _, program := range slices.Sorted(maps.Keys(prepared.extras)) {
		for _, e := range prepared.extras[program] {
			if e.request.Trusted {
				s.runner.Trusted = true
			} else if !slices.Contains(waiting, e.request.What) {
				waiting = append(waiting, e.request.What)
			}
		}
	}
	if len(waiting) > 0 {
		s.Notice.Remark("left out until `%s` allows it: %s", prepared.TrustCommand(), strings.Join(waiting, ", "))
	}
}
