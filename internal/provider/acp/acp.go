// Package acp drives any agent program that speaks the Agent Client Protocol on its standard input and output.
//
// A program need not ask before it acts, so rein's answers to its requests only guide it. The private copy, the sandbox
// and the bringing back of its work are what hold it to its grant.
package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/agentconfig"
	"rein/internal/text/diag"
)

// ownTokens is a guess at how many a program adds to a prompt.
const ownTokens = 12_000

// New returns the provider named acp, for options that have passed Check.
func New(config provider.Config) provider.Provider {
	tiers := vendors[config.Vendor].tiers
	if tiers == nil {
		tiers = func() map[string]string { return nil }
	}
	return agent.New(config, agent.Driver{
		Program: agent.Program{Name: programName(config.Command), Install: "install it"},
		Access:  access, Launch: launch, Probe: probe,
		Model:        func(l *agent.Invocation) string { return cmp.Or(l.Model, tiers()["mid"]) },
		Capabilities: provider.Capabilities{Tools: true, Continues: true, MCP: true, Tiers: tiers(), Reads: agentconfig.Names(config.Command)},
	})
}

// Check finds options that cannot work together. Its error is a diag.Problem.
func Check(options flow.Provider) error {
	const sayVendor = "say whose API the program calls, as in `vendor: openai`"
	refuse := func(what, hint string) error {
		return diag.Errorf(options.Pos, "bad_provider", "the acp provider %s", what).WithHint("%s", hint)
	}
	switch {
	case len(options.Command) == 0:
		return refuse("has no program to run", "set its `command`, as in `command: [gemini, --acp]`")
	case options.Vendor != "":
		return nil
	case options.URL != "" || options.MaxTokens > 0:
		return refuse("needs a vendor for its `url` and `max_tokens`", sayVendor)
	case mentions(options.Env, urlMark) || mentions(options.Env, keyMark):
		return refuse("needs a vendor to fill in {url} and {key}", sayVendor)
	default:
		return nil
	}
}

// programName looks inside a line of shell, which is how a command with quotes or variables arrives.
func programName(command []string) string {
	if len(command) > 2 && command[0] == "sh" && command[1] == "-c" {
		command = strings.Fields(command[2])
	}
	for _, word := range command {
		if word != "exec" && word != "env" && !strings.Contains(word, "=") {
			return filepath.Base(strings.Trim(word, `"'`))
		}
	}
	return "acp"
}

// checkFiles refuses a folder whose settings are not those that the user has trusted, as when a step has added a hook.
func checkFiles(l *agent.Invocation) error {
	for _, file := range agentconfig.Files(l.Request.Dir, agentconfig.Names(l.Config.Command)) {
		if !slices.Contains(l.Request.Project.Files, provider.File{Path: file.Name, Digest: file.Digest}) {
			return provider.Errorf(provider.Fatal, "%s would read %s, which is not trusted as it is now; read it, and allow it with `rein trust`", l.Name, file.Name)
		}
	}
	return nil
}

func launch(ctx context.Context, l *agent.Invocation) error {
	if err := checkFiles(l); err != nil {
		return err
	}
	c, fence, err := newClient(l)
	if err != nil {
		return err
	}
	defer c.store.close()
	return l.Run(ctx, agent.Plan{Model: cmp.Or(l.Model, l.Name), Tokens: ownTokens, Fence: fence}, c)
}

func probe(ctx context.Context, l *agent.Invocation) error {
	c, fence, err := newClient(l)
	if err != nil {
		return err
	}
	defer c.store.close()
	c.probing = true
	return l.Try(ctx, fence, c)
}
