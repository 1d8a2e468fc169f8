// Package historytest makes a repository with a history to take cases from. Its code and tests are shell scripts, which are quick.
package historytest

import (
	"testing"

	"rein/internal/run/runtest"
)

const runner = `n=0
for test in tests/*.sh; do
	n=$((n + 1))
	sh "$test" >/dev/null 2>&1 || printf 'not '
	echo "ok $n - $test"
done
echo "1..$n"
`

// New makes a project whose add.sh and mul.sh are wrong in the first commit. Each is then fixed, with a test, in a commit
// whose message is "Fix add" or "Fix mul". files are in the first commit, and may replace the settings.
func New(t testing.TB, flow string, files map[string]string, environ ...string) *runtest.Project {
	t.Helper()
	p := runtest.New(t, flow, map[string]string{
		"rein.yaml": Settings, "test.sh": runner, "add.sh": "echo 0\n", "mul.sh": "echo 0\n", "neg.sh": "echo -$1\n",
		"tests/neg.sh": `[ "$(sh neg.sh 1)" = -1 ]`,
	}, environ...)
	p.Write(files)
	p.InGit()
	Commit(p, "Fix add", map[string]string{"add.sh": "echo $(($1 + $2))\n", "tests/add.sh": `[ "$(sh add.sh 2 3)" = 5 ]`})
	Commit(p, "Fix mul", map[string]string{"mul.sh": "echo $(($1 * $2))\n", "tests/mul.sh": `[ "$(sh mul.sh 2 3)" = 6 ]`})
	return p
}

// Settings is the project's rein.yaml.
const Settings = "test: sh test.sh\n"

// Commit commits some files.
func Commit(p *runtest.Project, message string, files map[string]string) {
	p.Write(files)
	p.Sh("git add -A && git commit -qm '" + message + "'")
}
