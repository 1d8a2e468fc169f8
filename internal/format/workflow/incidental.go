package workflow

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/jsonnode"
	"rein/internal/text/plain"
)

// teamTraffic is what a team's tickets and timed jobs change all day, while a workflow waits for a person.
var teamTraffic = []string{
	"inbox", "outbox", "work", "roles", "notes", "shared", memoryFolder,
	sharedFolder + "/agent-outputs", sharedFolder + "/feedback", sharedFolder + "/kpis", sharedFolder + "/calendar",
	sharedFolder + "/priorities.md", sharedFolder + "/DECISIONS.md", sharedFolder + "/GLOSSARY.md",
}

var (
	mentionedPath = plain.Pattern(`[\pL\pM\pN_.-]+(/[\pL\pM\pN_.-]*)*`)
	scriptName    = plain.Pattern(`\.(?:sh|bash|py|rb|[cm]?[jt]s)$|(?:^|/)(?:scripts|bin)/[^.]+$`)
)

// incidental keeps a team's other work from voiding an approval. What the workflow itself names is still judged.
func (r *reader) incidental() []string {
	if r.team == "" {
		return nil
	}
	named := r.namedTraffic(r.root, false)
	slices.Sort(named)
	return slices.Concat(teamTraffic, slices.Compact(named))
}

// namedTraffic finds the paths in a value, and in the prompt files and scripts that it names.
func (r *reader) namedTraffic(n *jsonnode.Node, inArgs bool) []string {
	exceptions := trafficIn(n.Text, inArgs)
	for _, item := range n.Items {
		exceptions = append(exceptions, r.namedTraffic(item, inArgs)...)
	}
	for _, member := range n.Members {
		key := member.Key.Text
		exceptions = append(exceptions, r.namedTraffic(member.Value, key == "args" || inArgs && key != "content")...)
		if key == "promptTemplatePath" {
			exceptions = append(exceptions, r.trafficInFile(member.Value.Text)...)
		}
	}
	for _, name := range mentionedPath().FindAllString(n.Text, -1) {
		if inArgs && scriptName().MatchString(name) {
			exceptions = append(exceptions, r.trafficInFile(name)...)
		}
	}
	return exceptions
}

// trafficInFile gives nothing for a name that is no text file of the team's.
func (r *reader) trafficInFile(name string) []string {
	if name = filepath.Join(r.team, name); paths.Holds(r.team, name) {
		if file, err := r.Read(name); err == nil {
			return trafficIn(file.Text, false)
		}
	}
	return nil
}

// trafficIn finds the paths in a text. Outside a tool's arguments, a word with no slash is taken for prose.
func trafficIn(text string, inArgs bool) (exceptions []string) {
	for _, at := range mentionedPath().FindAllStringIndex(text, -1) {
		mention, next := "/"+text[at[0]:at[1]], text[at[1]:]
		folder := strings.LastIndexByte(mention, '/')
		if folder == 0 && !inArgs {
			continue
		}
		// A name that goes on with a variable or a wildcard, or that may not be whole, could be any in its folder.
		if folder > 0 && next != "" && (strings.ContainsAny(next[:1], "{$*?[") || path.Ext(mention) == "") {
			mention = mention[:folder]
		}
		if path.Base(mention) == sharedFolder {
			exceptions = append(exceptions, "!"+sharedFolder)
		}
		for _, root := range teamTraffic {
			if i := strings.Index(mention+"/", "/"+root+"/"); i >= 0 {
				exceptions = append(exceptions, "!"+strings.TrimRight(mention[i+1:], "./"))
			}
		}
	}
	return exceptions
}
