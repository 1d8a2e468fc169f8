package shell_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rein/internal/flow"
	"rein/internal/flow/shell"
	"rein/internal/sys/proc"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// template reads each § as a reference to the task.
func template(text string) flow.Template {
	var parts []flow.Part
	for piece := range strings.SplitSeq(text, "§") {
		parts = append(parts, flow.Part{Ref: &flow.Ref{Source: flow.FromTask}}, flow.Part{Text: piece})
	}
	return flow.Join(diag.Pos{}, parts[1:]...)
}

func always(value any) flow.Lookup { return func(flow.Ref) (any, error) { return value, nil } }

func run(t rapid.TB, dir, shellName, script, value string) string {
	p, err := shell.Prepare(flow.Command{Script: template(script), Shell: shellName}, always(value))
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer p.Close()
	if strings.Contains(strings.Join(p.Argv, " "), "touch") {
		t.Fatalf("the value is in the arguments: %q", p.Argv)
	}
	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}, p.Env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v: %.200s", p.Argv, err, out)
	}
	return string(out)
}

// Scripts, and what each prints.
var (
	anyShell = map[string]string{
		`printf '<%s>' § §`:                                        "<§><§>",
		`printf '<%s>' "a § b" 'c § d' e§f`:                        "<a § b><c § d><e§f>",
		`x=1; printf '<%s>' $x§ "$x§" '$x§§'`:                      "<1§><1§><$x§§>",
		`printf '<%s>' "$(printf '[%s]' § "§" '§')"`:               "<[§][§][§]>",
		"printf '<%s>' \"`printf '[%s]' § \"§\" '§'`\"":            "<[§][§][§]>",
		"x=`printf '[%s]' § \"a §\"`; printf %s \"$x\"":            "[§][a §]",
		`x=§; printf '<%s>' "$x" ${y:-§} "${y:-§}" "${y:-"a §"}"`:  "<§><§><§><a §>",
		`x=§end; printf '<%s>' "${x#§}"`:                           "<end>",
		`printf '<%s>' "a\§" 'a\§' a\§ "a\\§" "\$§"`:               `<a\§><a\§><a\§><a\§><$§>`,
		`case §! in §) echo glob;; §!) echo same;; esac`:           "same\n",
		"# it's §\nprintf %s é§ # and §":                           "é§",
		`f() { for x in §; do printf '<%s>' "$x"; done; }; f`:      "<§>",
		`echo $(( $(printf '%.0s1' §) + 1 ))`:                      "2\n",
		"cat <<EOF\n'§' \"§\" \\§\n$(printf '[%s]' §)\nEOF":        "'§' \"§\" \\§\n[§]\n",
		"cat <<EOF\n${y:-§}\nEOF":                                  "§\n",
		"cat <<'EOF'; echo z\n$HOME `a` \\§ \\\n§\nEOF\necho done": "$HOME `a` \\§ \\\n§\nz\ndone\n",
		"cat <<-\"E F\"\n\t$a §\n\tE F\n":                          "$a §\n",
		"cat <<'A'; cat <<\\B\n\n$§\nA\n§$\nB\n":                   "\n$§\n§$\n",
		"x=$(cat <<'EOF'\n$(§).\nEOF\n); printf %s \"$x\"":         "$(§).",
	}
	bashOnly = map[string]string{
		`printf '<%s>' $'a\t§\n'`:                "<a\t§\n>",
		`a=(§ "§"); printf '<%s>' "${a[@]}"`:     "<§><§>",
		`cat <<< §; cat <(printf %s §)`:          "§\n§",
		`[[ §! == § ]] || echo differ`:           "differ\n",
		`x=a-b; printf '<%s>' "${x/-/§}" {1,2}§`: "<a§b><1§><2§>",
	}
)

func TestValuesArriveUnchanged(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{
		"'", `"`, "`touch ran`", "$(touch ran)", "; touch ran", "\n", "\nEOF\n", `\`, "*", "?", "[a]", "-n", " ", "\t", "$HOME", "${x}",
		"~", "#", "&", "|", "!", "%s", "é", "\r", "\x01", "\x7f", "\xff", "{a,b}", ")",
	})
	for name, sets := range map[string][]map[string]string{"sh": {anyShell}, "bash": {anyShell, bashOnly}} {
		testkit.Program(t, name)
		for _, set := range sets {
			for script, want := range set {
				t.Run(name+" "+script, func(t *testing.T) {
					t.Parallel()
					dir := testkit.Folder(t, map[string]string{"a": ""})
					rapid.Check(t, func(t *rapid.T) {
						value := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "value"), "")
						if got, want := run(t, dir, name, script, value), strings.ReplaceAll(want, "§", value); got != want {
							t.Fatalf("got %q, want %q", got, want)
						}
					})
					if _, err := os.Stat(dir + "/ran"); err == nil {
						t.Error("a value ran")
					}
				})
			}
		}
	}
}

func TestLargeValues(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	value := strings.Repeat("it's a `touch ran` \"line\" of $(text), é, and a good deal more of it \\\n", 32_000) // past what an argument list holds
	for _, name := range []string{"sh", "bash"} {
		if got := run(t, t.TempDir(), name, "printf %s §; cat <<'EOF'\n§\nEOF", value); got != value+value+"\n" {
			t.Errorf("%s: got %d bytes for two of %d", name, len(got), len(value))
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for want, scripts := range map[string][]string{
		"arithmetic": {
			"echo $((§ + 1))", `echo $(("§"))`, "((§))", "let x=§", "[[ § -eq 1 ]]", "[[ -v § ]]", "echo ${a[§]}", "echo ${a:§}", "a[§]=1",
			"for ((i=0; i<§; i++)); do :; done", "echo $((${x:-§}))",
		},
		"part of a name": {"echo ${§}", "echo ${a§}", "echo ${#§}", "echo $§", "echo @(§)"},
		"delimiter":      {"cat <<§\nx\n", "cat <<'§'\nx\n§\n"},
		"use $(...)":     {"echo `echo \\§`"},
		"does not parse": {"echo '§", "if true; then echo §"},
		"NUL":            {"echo \x00 §"},
		"is empty":       {""},
	} {
		for _, script := range scripts {
			cmd := flow.Command{Script: template(script)}
			_, prepareErr := shell.Prepare(cmd, always("1"))
			for _, err := range []error{shell.Check(cmd), prepareErr} {
				if _, ok := errors.AsType[diag.Problem](err); !ok || !strings.Contains(err.Error(), want) {
					t.Errorf("%q: got %v, want a problem with %q", script, err, want)
				}
			}
		}
	}
	for want, cmd := range map[string]flow.Command{
		"{{ task }} holds a NUL": {Script: template("echo §")},
		"word 2":                 {Argv: []flow.Template{template("echo"), template("§")}},
		"how it quotes":          {Script: template("echo §"), Shell: "pwsh"},
	} {
		if _, err := shell.Prepare(cmd, always("a\x00")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyCheckReadsAScriptWithNoReferences(t *testing.T) {
	t.Parallel()
	cmd := flow.Command{Script: template("echo 'open")}
	if p, err := shell.Prepare(cmd, nil); err != nil || strings.Join(p.Argv, "|") != "sh|-c|echo 'open" || shell.Check(cmd) == nil {
		t.Errorf("got %v, %v, and from Check %v", p, err, shell.Check(cmd))
	}
}

func TestEachElementIsOneArgument(t *testing.T) {
	t.Parallel()
	p, err := shell.Prepare(flow.Command{Argv: []flow.Template{template("echo"), template("-x=§"), template("")}}, always([]any{"a b"}))
	if err != nil || strings.Join(p.Argv, "|") != `echo|-x=["a b"]|` {
		t.Errorf("got %q, %v", p, err)
	}
}

func TestQuote(t *testing.T) {
	t.Parallel()
	for word, want := range map[string]string{"": "''", "a/b-1.go": "a/b-1.go", "a b": "'a b'", "it's": `'it'\''s'`, "t[2]/r": "'t[2]/r'", "~": "'~'"} {
		if got := proc.Quote(word); got != want {
			t.Errorf("%q: got %s, want %s", word, got, want)
		}
	}
}

// FuzzPrepare runs nothing: it reads the script that a shell would be given.
func FuzzPrepare(f *testing.F) {
	for _, set := range []map[string]string{anyShell, bashOnly} {
		for script := range set {
			f.Add(script)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		cmd := flow.Command{Script: template(script), Shell: "bash"}
		if shell.Check(cmd) != nil {
			return
		}
		p, err := shell.Prepare(cmd, always("1"))
		if err != nil {
			t.Fatalf("it passes the check, and then: %v", err)
		}
		if err := shell.Check(flow.Command{Script: flow.Literal(p.Argv[2], diag.Pos{}), Shell: "bash"}); err != nil {
			t.Errorf("%q becomes %q: %v", script, p.Argv[2], err)
		}
	})
}
