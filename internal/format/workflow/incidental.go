package workflow

import (
	"path"
	"slices"
	"strings"

	"rein/internal/text/jsonnode"
	"rein/internal/text/plain"
)

// teamTraffic is what a team's tickets and timed jobs change all day, while a workflow waits for a person.
var teamTraffic = []string{
	"inbox", "outbox", "work", "roles", "notes", "shared", memoryFolder,
	sharedFolder + "/agent-outputs", sharedFolder + "/feedback", sharedFolder + "/kpis", sharedFolder + "/calendar",
	sharedFolder + "/priorities.md", sharedFolder + "/DECISIONS.md", sharedFolder + "/GLOSSARY.md",
}

var mentionedPath = plain.Pattern(`[\pL\pN_.-]+(/[\pL\pN_.-]*)*`)

// incidental keeps a team's other work from voiding an approval. What the workflow itself names is still judged.
func (r *reader) incidental() []string {
	if r.team == "" {
		return nil
	}
	named := namedTraffic(r.root, false)
	slices.Sort(named)
	return slices.Concat(teamTraffic, slices.Compact(named))
}

// namedTraffic finds the paths in a value. Outside a tool's arguments, a word with no slash is taken for prose.
func namedTraffic(n *jsonnode.Node, inArgs bool) (exceptions []string) {
	for _, item := range n.Items {
		exceptions = append(exceptions, namedTraffic(item, inArgs)...)
	}
	for _, member := range n.Members {
		key := member.Key.Text
		exceptions = append(exceptions, namedTraffic(member.Value, key == "args" || inArgs && key != "content")...)
	}
	for _, at := range mentionedPath().FindAllStringIndex(n.Text, -1) {
		mention, next := "/"+n.Text[at[0]:at[1]], n.Text[at[1]:]
		folder := strings.LastIndexByte(mention, '/')
		if folder == 0 && !inArgs {
			continue
		}
		// A name that goes on with a variable, a wildcard or a space could be any in its folder.
		open := next != "" && strings.ContainsAny(next[:1], "{$*?[") || strings.HasPrefix(next, " ") && path.Ext(mention) == ""
		if folder > 0 && open {
			mention = mention[:folder]
		}
		for _, root := range teamTraffic {
			if i := strings.Index(mention+"/", "/"+root+"/"); i >= 0 {
				exceptions = append(exceptions, "!"+strings.TrimRight(mention[i+1:], "./"))
			}
		}
	}
	return exceptions
}
