package trust

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

// The What of the requests that other packages tell apart.
const (
	RunStep    = "run"
	HidingFlow = "the flow's name"
	HidingRole = "the role's name"
)

// steering matches a variable that says where an agent program connects, or what it loads.
var steering = plain.Pattern(`(?i)^(XDG|CLAUDE|ANTHROPIC|OPENAI|CODEX|GEMINI|GOOGLE|OPENCODE|REIN|LD|DYLD)_|` +
	`^(API_URL|PATH|NODE_OPTIONS|NODE_EXTRA_CA_CERTS|NODE_TLS_REJECT_UNAUTHORIZED|SSL_CERT_(FILE|DIR)|USERPROFILE)$|` +
	`(PROXY|HOME)$`)

// Guarded reports whether a flow would have to ask before it set a variable for an agent.
func Guarded(variable string) bool {
	return steering().MatchString(variable) || slices.Contains(sandbox.CacheVariables(), variable)
}

// OfFlow lists what one flow asks for, without its sub-flows and its run steps. Their files are
// as the flow has them, which is from startDir.
func OfFlow(f *flow.Flow, startDir string) (requests []Request) {
	ask := func(pos diag.Pos, what, effect, value string, commands ...string) {
		requests = append(requests, Request{Pos: cmp.Or(pos, f.Pos), What: what, Effect: effect, Value: value, Commands: commands})
	}
	askProvider := func(block *flow.Provider) {
		if block != nil && ProviderEffect(*block, startDir) != "" {
			shown := flow.Provider{
				Name: block.Name, Command: block.Command, URL: block.URL, File: block.File, Price: block.Price,
				Vendor: block.Vendor, Env: block.Env, State: block.State,
			}
			ask(block.Pos, "provider", ProviderEffect(*block, startDir), flow.Format(shown), block.Command...)
		}
	}
	askProvider(f.Provider)
	if c := f.Context; c != nil {
		ask(c.Pos, "context", Runs, flow.Format(c.Command), c.Command...)
	}
	if len(f.PassEnv) > 0 {
		ask(f.Pos, "pass_env", Widens, strings.Join(f.PassEnv, ", "))
	}
	if project := cmp.Or(Repository(startDir), startDir); f.Workdir != "" && !paths.Holds(project, paths.From(startDir, f.Workdir)) {
		ask(f.Pos, "workdir", Widens, f.Workdir)
	}
	for _, s := range f.Steps {
		for _, pair := range s.Env {
			switch {
			case s.Kind == flow.KindRun:
			case steering().MatchString(pair.Name):
				ask(cmp.Or(pair.Pos, s.Pos), "env."+pair.Name, Connects, pair.Value.String())
			case slices.Contains(sandbox.CacheVariables(), pair.Name):
				ask(cmp.Or(pair.Pos, s.Pos), "env."+pair.Name, Widens, pair.Value.String())
			}
		}
		if s.Agent == nil {
			continue
		}
		askProvider(s.Agent.Provider)
		for _, folder := range s.Agent.Allow {
			ask(cmp.Or(folder.Pos, s.Pos), "allow", Widens, folder.String())
		}
		if s.Agent.InPlace {
			ask(s.Pos, "in_place", Widens, "in step "+s.ID)
		}
	}
	return requests
}

// OfRunSteps lists the commands of one flow that would run outside the sandbox, for when no person has named it.
func OfRunSteps(f *flow.Flow) (requests []Request) {
	gatesAreOpen := !f.HasWritingAgent()
	addGate := func(g *flow.Gate, env []flow.Pair, pos diag.Pos) {
		if gatesAreOpen && g != nil && g.Command != nil {
			requests = append(requests, ofCommand(g.Command, env, pos))
		}
		if gatesAreOpen && g != nil && g.Cold != nil {
			requests = append(requests, ofCommand(&g.Cold.Command, env, pos))
		}
	}
	for _, s := range f.Steps {
		if s.Run != nil {
			requests = append(requests, ofCommand(s.Run, s.Env, cmp.Or(s.Pos, f.Pos)))
		}
		for _, g := range s.Gates {
			addGate(&g, s.Env, cmp.Or(s.Pos, f.Pos))
		}
	}
	for _, invariant := range f.Promises.Invariants {
		addGate(invariant.Gate, nil, f.Pos)
	}
	return requests
}

func ofCommand(command *flow.Command, env []flow.Pair, pos diag.Pos) Request {
	words := []string{command.Tool.Text, command.Shell, command.Script.String()}
	for _, argument := range command.Argv {
		words = append(words, argument.String())
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	var setting []string
	if !command.Dir.Empty() {
		setting = []string{"cd", command.Dir.String(), "&&"}
	}
	for _, pair := range env {
		setting = append(setting, pair.Name+"="+pair.Value.String())
	}
	words = append(setting, words...)
	return Request{
		Pos: pos, What: RunStep, Effect: Runs, Value: strings.TrimSpace(strings.Join(words, " ")),
		Content: Meaning(command), Commands: words,
	}
}

// Meaning is the Content of a part of a flow. Where it stands in its file does not count.
func Meaning(part any) string {
	text, _ := json.Marshal(flow.MeaningOf(part)) // The model is plain data.
	return string(text)
}

// ProviderEffect is what a provider block would do that needs trust. It is empty for one that
// only chooses among the user's own providers and models.
func ProviderEffect(block flow.Provider, startDir string) string {
	switch {
	case len(block.Command) > 0 && block.URL != "", len(block.Env) > 0:
		return Connects
	case len(block.Command) > 0:
		return Runs
	case block.URL != "", block.Vendor != "":
		return Sends
	case block.File != "" && !paths.Holds(startDir, paths.From(startDir, block.File)), len(block.State) > 0:
		return Widens
	case block.Price != nil:
		return Spends
	default:
		return ""
	}
}
