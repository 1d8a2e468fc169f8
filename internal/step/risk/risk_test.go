package risk_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/step/risk"
	"rein/internal/testkit"
)

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestParseRanking(t *testing.T) {
	t.Parallel()
	ranking := risk.ParseRanking("Hot spots\r\nsrc/pay.go: risk 0.9\r\n./b.py 0.2\nc.py NaN\n0.5\nb.py 0.1")
	equal(t, ranking, risk.Ranking{"src/pay.go": 0.9, "b.py": 0.2})
	equal(t, ranking.Summary(1), "src/pay.go 0.90")
	equal(t, risk.ParseRanking("nothing here"), risk.Ranking(nil))
}

func TestNamed(t *testing.T) {
	t.Parallel()
	equal(t, risk.Named("Edit `./src/a.go:12`, e.g. (été.md) and src\\b.py. See https://example.com/c.js, v1.2, src/a.go. Done...so"),
		[]string{"src/a.go", "été.md", "src/b.py"})
}

func TestHot(t *testing.T) {
	t.Parallel()
	ranking := risk.Ranking{"src/pay.go": 0.7, "auth.go": 0.9, "calm.go": 0.69}
	equal(t, ranking.Hot("pay.go, /app/auth.go and calm.go", 0.7), []risk.Finding{{Path: "auth.go", Score: 0.9}, {Path: "src/pay.go", Score: 0.7}})
	equal(t, ranking.Hot("oauth.go and other/pay.go", 0.7), []risk.Finding(nil))
}

func TestFromHistory(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	dir := testkit.Folder(t, map[string]string{"app/my é.go": "", "app/calm.go": "", "app/gone.go": "", "app/go.sum": "", "outside.go": ""})
	after := func(script string) (risk.Ranking, error) {
		cmd := exec.Command("sh", "-ec", `commit() { git add .; git -c user.name=t -c user.email=t@localhost commit -qm "$1"; };`+script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return risk.FromHistory(t.Context(), dir+"/app")
	}
	if _, err := after("true"); err == nil {
		t.Error("a folder outside git was ranked")
	}
	for _, stage := range []struct {
		script string
		want   risk.Ranking
	}{
		{"git init -q", nil},
		{"commit Start", risk.Ranking{"my é.go": 0.08, "calm.go": 0.08, "gone.go": 0.08}},
		{`rm app/gone.go; for i in 1 2 3 4 5 6 7; do echo $i | tee app/go.sum > app/my\ é.go; commit "Fix it"; done`, risk.Ranking{"my é.go": 1, "calm.go": 0.07}},
	} {
		got, err := after(stage.script)
		equal(t, err, nil)
		equal(t, got, stage.want)
	}
}
