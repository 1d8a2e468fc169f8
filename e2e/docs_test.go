package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"rein/internal/testkit"
)

// eachPage calls visit with every page of the manual, the README included.
func eachPage(t *testing.T, visit func(path, text string)) {
	t.Helper()
	pages, _ := filepath.Glob(filepath.Join(testkit.Root(), "docs", "*.md"))
	for _, path := range append(pages, filepath.Join(testkit.Root(), "README.md")) {
		visit(path, testkit.Read(t, path))
	}
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func blocks(language, page string) []string {
	return captures("(?s)```(?:"+language+")\n(.*?)```", page)
}

func TestTheQuickstartWorksAsPrinted(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	script := exec.Command("sh", "-ec", strings.Join(blocks("sh", testkit.Read(t, testkit.Root(), "docs", "quickstart.md")), "\n"))
	p.env = append(p.env, "PATH="+binDir+":/usr/bin:/bin", "TMPDIR="+t.TempDir())
	script.Dir, script.Env = p.dir, p.env
	if said, err := script.CombinedOutput(); err != nil || p.read("SUMMARY.txt") == "" {
		t.Errorf("%v\n%s", err, said)
	}
}

func TestEveryFlowInTheManualPassesTheChecker(t *testing.T) {
	t.Parallel()
	eachPage(t, func(path, text string) {
		// Those of flows.md name prompt files, and are checked beside the loader.
		for _, example := range blocks("yaml", text) {
			if filepath.Base(path) == "flows.md" || !strings.Contains("\n"+example, "\nsteps:") {
				continue
			}
			files := map[string]string{"flows/f/flow.yaml": example}
			for _, role := range captures(`role: (\w+)`, example) {
				files["flows/f/"+role+".md"] = "Do your part."
			}
			check := newProject(t, files).start("check", "f", "--provider", "fake")
			// What an example names in the settings is shown beside it.
			if check.wait().code != 0 && !regexp.MustCompile(`"unknown_(server|provider)"`).Match(check.stdout.Bytes()) {
				t.Errorf("%s:\n%s%s", path, example, &check.stdout)
			}
		}
	})
}

func TestEveryCommandInTheManualExistsWithItsFlags(t *testing.T) {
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
		lines := captures("(?m)^(?:\\$ )?rein ([^#|&;\n]*)", strings.Join(blocks("sh|console", text), "\n"))
		for _, line := range append(lines, captures("`rein ([^`\n]*)`", text)...) {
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
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(readme, "docs/"+name) {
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
