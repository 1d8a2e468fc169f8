package acp

import (
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// decide answers a request for permission. It never chooses an option that lasts, which would cover calls that
// rein has not seen, and which the program might save.
func (c *client) decide(request sdk.RequestPermissionRequest, fields gjson.Result) sdk.RequestPermissionOutcome {
	choose := func(kind sdk.PermissionOptionKind) (sdk.RequestPermissionOutcome, bool) {
		for _, option := range request.Options {
			if option.Kind == kind {
				return sdk.NewRequestPermissionOutcomeSelected(option.OptionId), true
			}
		}
		return sdk.NewRequestPermissionOutcomeCancelled(), false
	}
	if c.stage != prompted || c.cancelled {
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	call := c.track(request.ToolCall.ToolCallId, fields)
	c.announce(call)
	own := []string{c.Private, c.store.home()}
	if outcome, offered := choose(sdk.PermissionOptionKindAllowOnce); offered && (permits(c.Request, own, call) || callsServer(c.Request, call, fields)) {
		return outcome
	}
	c.Deny(c.describe(call))
	c.endTool(request.ToolCall.ToolCallId, fields) // The program need not say so, and its next call must be counted.
	outcome, _ := choose(sdk.PermissionOptionKindRejectOnce)
	return outcome
}

// permits judges a call by its kind and its locations. The program may also use its own folders.
func permits(request *provider.Request, own []string, call *toolCall) bool {
	grant := request.Permissions
	everywhere := func(may func(path string) bool) bool {
		return !slices.ContainsFunc(call.locations, func(path string) bool { return !may(paths.Resolve(paths.From(request.Dir, path))) })
	}
	readable := func(path string) bool {
		return opens(slices.Concat(own, grant.Allow, grant.Readable, []string{request.Dir}), grant.Sandbox.Hidden, path)
	}
	writable := func(path string) bool {
		if relative, inside := paths.Inside(paths.Resolve(request.Dir), path); inside {
			return !grant.Forbids(filepath.ToSlash(relative))
		}
		return opens(slices.Concat(own, grant.Allow), slices.Concat(grant.Sealed, grant.Sandbox.Hidden), path)
	}
	located := len(call.locations) > 0 || !grant.ReadOnly && len(grant.Writes)+len(grant.Protect) == 0
	switch call.kind {
	case sdk.ToolKindRead:
		return grant.Has(flow.ToolRead) && everywhere(readable)
	case sdk.ToolKindSearch: // for files by name, or in them
		return grant.Has(flow.ToolRead, flow.ToolGrep) && everywhere(readable)
	case sdk.ToolKindEdit: // Only write makes a file.
		return located && everywhere(writable) && (grant.Has(flow.ToolWrite) || grant.Has(flow.ToolEdit) && everywhere(paths.Exists))
	case sdk.ToolKindDelete, sdk.ToolKindMove:
		return located && everywhere(writable) && grant.Has(flow.ToolWrite)
	case sdk.ToolKindExecute:
		return grant.Has(flow.ToolShell)
	case sdk.ToolKindFetch:
		return grant.Has(flow.ToolBrowser)
	case sdk.ToolKindThink:
		return true
	default: // A switch of mode is among these, since in another it might not ask.
		return false
	}
}

// opens reports whether path is in an open folder, and not in a closed one inside that.
func opens(open, closed []string, path string) bool {
	return slices.ContainsFunc(open, func(folder string) bool {
		return paths.Holds(folder, path) && !slices.ContainsFunc(closed, func(inner string) bool {
			return paths.Holds(inner, path) && paths.Holds(folder, inner)
		})
	})
}

var notInNames = plain.Pattern(`[^a-z0-9]+`)

// callsServer recognises a call of one of the step's MCP servers. The protocol has no kind for those, so it goes by the
// server's name: in gemini's note of it, or at the start of the tool's, as in notes_look and mcp__notes__look.
func callsServer(request *provider.Request, call *toolCall, fields gjson.Result) bool {
	if call.kind != "" || len(call.locations) > 0 {
		return false
	}
	plainly := func(name string) string { return notInNames().ReplaceAllString(strings.ToLower(name), "_") }
	for server := range request.Servers() {
		if fields.Get("_meta.gemini-cli.mcp.server_name").Str == server {
			return true
		}
		for _, tool := range []string{plainly(fields.Get("name").Str), plainly(call.title)} {
			if strings.HasPrefix(tool, plainly(server)+"_") || strings.HasPrefix(tool, "mcp_"+plainly(server)+"_") {
				return true
			}
		}
	}
	return false
}
