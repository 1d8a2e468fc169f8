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

// extra is a hook, an MCP server or a file of the project's, with the user's answer to it.
type extra struct {
	agentconfig.Extra
	request trust.Request
}

// readAgentConfigs reads the project's files for these agent programs. Their deny rules join those that
// the run began with, so that no step can lift one by editing a file. reads is from Roster.Reads.
func (s *Prepared) readAgentConfigs(programs, reads []string) {
	s.extras = map[string][]extra{}
	ask := func(program, effect string, e agentconfig.Extra) trust.Request {
		request := s.Settings.Consent.Ask(trust.Request{Pos: e.Pos, What: e.What(program), Effect: effect, Value: e.Written, Content: e.Digest, Commands: e.Commands})
		s.extras[program] = append(s.extras[program], extra{e, request})
		return request
	}
	for _, file := range agentconfig.Files(s.project(), reads) {
		s.wait(ask("acp", trust.Configures, file))
	}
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
			ask(program, trust.Extends, e)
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
	if tiers := prepared.Roster.Unmapped(prepared.Model); len(tiers) > 0 {
		s.Notice.Remark("acp has no model for %s, so its program chooses one; name one under `tiers` in rein.yaml, or give the provider a `vendor`", strings.Join(tiers, " or "))
	}
	if len(waiting) > 0 {
		s.Notice.Remark("left out until `%s` allows it: %s", prepared.TrustCommand(), strings.Join(waiting, ", "))
	}
}
