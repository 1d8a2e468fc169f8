//go:build unix

package cli_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

func TestDiffIsPagedOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	dir := project(t, `steps: [{run: "printf '\\033]0;title\\007\\n' >new", gates: [{gate: command, command: ["true"]}]}]`)
	testkit.Write(t, dir, map[string]string{".tmp/gitconfig": "[core]\npager = sed s/^/configured:/\n"})
	onPipe(t, command(t, dir, "run", "trial")).exits(0)
	config := "GIT_CONFIG_GLOBAL=" + filepath.Join(dir, ".tmp/gitconfig")
	for want, env := range map[string][]string{
		"first:\x1b[32m+␛]0;title␇": {"GIT_PAGER=sed s/^/first:/", config},
		"configured:+␛":             {"PAGER=sed s/^/last:/", config, "NO_COLOR=1"},
		"FRX":                       {"PAGER=echo $LESS"},
		"+␛]0;title␇":               {"PAGER=no-such-pager"},
	} {
		cmd := command(t, dir, "diff", "last")
		cmd.Env = append(cmd.Env, env...)
		p := onTerminal(t, cmd)
		p.expect(want)
		p.exits(0)
	}
	for flag, want := range map[string]string{"--stat=false": "\n+\x1b]0;title\a\n", "--stat": " new | 1 +\n", "--json": `"added": 1`} {
		cmd := command(t, dir, "diff", "last", flag)
		cmd.Env, cmd.Stderr = append(cmd.Env, "GIT_PAGER=echo paged"), io.Discard
		if got, err := cmd.Output(); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s: %q, %v", flag, got, err)
		}
	}
}
