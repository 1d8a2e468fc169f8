package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"rein/internal/testkit"
)

// eachPage calls visit with every page of the manual, the README included.
func eachPage(t *testing.T, visit func(path, text string)) {
	t.Helper()
	pages, _ := filepath.Glob(filepath.Join(testkit.Root(), "docs", "*.md"))
	guides, _ := filepath.Glob(filepath.Join(testkit.Root(), "docs", "guides", "*.md"))
	for _, path := range slices.Concat(pages, guides, []string{filepath.Join(testkit.Root(), "README.md")}) {
		visit(path, testkit.Read(t, path))
	}
}

// pageName is such as README, runs or guides/night.
func pageName(path string) string {
	name := filepath.ToSlash(strings.TrimPrefix(path, testkit.Root()))
	return strings.TrimSuffix(strings.TrimPrefix(name[1:], "docs/"), ".md")
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestEveryCommandThatTheManualMentionsExistsWithItsFlags(t *testing.T) {
	t.Parallel()
	helps := map[string]func() string{}
	helpOf := func(command string) string {
		if helps[command] == nil {
			helps[command] = sync.OnceValue(func() string {
				said, _ := exec.Command(filepath.Join(binDir, "rein"), append(strings.Fields(command), "--help")...).Output()
				return string(said)
			})
		}
		return helps[command]()
	}
	eachPage(t, func(path, text string) {
		for _, line := range captures("`rein ([^`\n]*)`", text) {
			command := strings.Join(captures(`^((?:[a-z][a-z-]*(?: |$))*)`, line), "")
			first, _, _ := strings.Cut(command, " ")
			if first != "" && !strings.Contains(helpOf(first), "rein "+first) {
				t.Errorf("%s: there is no command `rein %s`", path, first)
			}
			for _, flag := range captures(`(?:^|[ \[])(--[a-z-]+)`, regexp.MustCompile(`"[^"]*"|'[^']*'`).ReplaceAllString(line, "")) {
				if !strings.Contains(helpOf(command), flag) {
					t.Errorf("%s: `rein %s` has no flag %s", path, line, flag)
				}
			}
		}
	})
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	readme := testkit.Read(t, testkit.Root(), "README.md")
	eachPage(t, func(path, text string) {
		if name := pageName(path); name != "README" && !strings.Contains(readme, "docs/"+name+".md") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range captures(`\]\(([^):]+)\)`, text) {
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(target)
			content, _ := os.ReadFile(target) // a folder has no headings
			headings := regexp.MustCompile(`[^\w\n -]`).ReplaceAllString(strings.Join(captures(`(?m)^#+ (.*)$`, string(content)), "\n"), "")
			if err != nil || anchor != "" && !strings.Contains("\n"+strings.ToLower(strings.ReplaceAll(headings, " ", "-"))+"\n", "\n"+anchor+"\n") {
				t.Errorf("%s: the link %s leads nowhere", path, link)
			}
		}
	})
}
