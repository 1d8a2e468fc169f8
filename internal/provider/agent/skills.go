package agent

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/text/markdown"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

const longestDescription = 1024 // as the format of skills has it

// Skills tells an agent of the project's skills in the given folders, for it to read when one fits. A
// program's own loader is not used, since a skill can bring it hooks, commands and more allowed tools.
func Skills(request *provider.Request, homes ...string) string {
	top, folders := ProjectFolders(request.Dir)
	root, err := os.OpenRoot(top) // A link must not send the model a file from elsewhere.
	if err != nil {
		return ""
	}
	defer root.Close()
	if !request.Permissions.Has(flow.ToolRead, flow.ToolShell) {
		return ""
	}
	list, seen := "", map[string]bool{}
	for _, folder := range folders {
		for _, home := range homes {
			entries, _ := fs.ReadDir(root.FS(), path.Join(folder, home)) // Most projects have none.
			for _, entry := range entries {
				name := path.Join(folder, home, entry.Name(), "SKILL.md")
				file, err := textfile.ReadFS(root.FS(), name, name)
				if err != nil || seen[file.Digest] || isDenied(request, entry.Name()) {
					continue
				}
				seen[file.Digest] = true
				list += describeSkill(entry.Name(), filepath.Join(top, name), file.Text)
			}
		}
	}
	if list == "" {
		return ""
	}
	return "# The project's skills\n\nWhen one of these fits your task, read its file first and follow it.\n\n" + list
}

func isDenied(request *provider.Request, skill string) bool {
	return slices.ContainsFunc(request.Project.Deny, func(rule string) bool {
		return strings.EqualFold(rule, "skill") || strings.EqualFold(rule, "skill("+skill+")")
	})
}

var descriptionLine = plain.Pattern(`(?m)^description:(.*)`)

func describeSkill(folder, file, text string) string {
	var about struct {
		Name, Description string
		ForPeople         bool `yaml:"disable-model-invocation"`
	}
	split := markdown.SplitFrontMatter(text)
	if yaml.Unmarshal([]byte(split.PaddedYAML()), &about) != nil {
		// People write a colon in a description without quotes, and the programs take that.
		if line := descriptionLine().FindStringSubmatch(text); line != nil {
			about.Description = line[1]
		}
	}
	if about.ForPeople {
		return ""
	}
	description := plain.Clip(strings.Join(strings.Fields(about.Description), " "), longestDescription)
	return fmt.Sprintf("- %s (%s): %s\n", cmp.Or(about.Name, folder), file, description)
}
