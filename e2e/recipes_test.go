package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"rein/internal/testkit"
)

// teamProject has its main workspace, and so its teams, in the work folder.
func teamProject(t testing.TB, files map[string]string) *project {
	p := newProject(t, files)
	p.env = append(p.env, "OPENCLAW_WORKSPACE="+filepath.Join(p.dir, "workspace"))
	return p
}

func TestTwentyDispatchesGetTwentyNumbers(t *testing.T) {
	t.Parallel()
	p := teamProject(t, nil)
	p.rein(0, "recipes", "scaffold-team", "development-team", "-t", "shop")
	var started []*process
	for range 20 {
		started = append(started, p.start("recipes", "dispatch", "-t", "shop", "--request", "Same words", "--yes"))
	}
	for _, process := range started {
		if r := process.wait(); r.code != 0 {
			t.Fatal(r.stderr)
		}
	}
	for n := 1; n <= 20; n++ {
		wantText(t, p.read(fmt.Sprintf("workspace-shop/work/backlog/%04d-same-words.md", n)), "Status: queued")
	}
	if notes, _ := os.ReadDir(filepath.Join(p.dir, "workspace-shop", "inbox")); len(notes) != 20 {
		t.Errorf("there are %d inbox notes", len(notes))
	}
}

func TestDispatchAsksAtATerminal(t *testing.T) {
	t.Parallel()
	for answer, code := range map[string]int{"y": 0, "": 2} {
		p := teamProject(t, map[string]string{"workspace-shop/TEAM.md": ""})
		command := exec.Command(filepath.Join(binDir, "rein"), "recipes", "dispatch", "-t", "shop")
		command.Dir, command.Env = p.dir, p.env
		terminal, err := pty.Start(command)
		if err != nil {
			t.Fatal(err)
		}
		for _, turn := range [][2]string{{"Request:", "Bake"}, {"[y/N]", answer}} {
			for shown, next := "", make([]byte, 1); !strings.HasSuffix(shown, turn[0]); shown += string(next) {
				if _, err := terminal.Read(next); err != nil {
					t.Fatalf("it never asked %q: %s", turn[0], shown)
				}
			}
			fmt.Fprintln(terminal, turn[1])
		}
		_, _ = io.Copy(io.Discard, terminal) // until it ends
		_ = command.Wait()                   // the exit code tells
		terminal.Close()
		if made := p.read("workspace-shop/work/backlog/0001-bake.md") != ""; command.ProcessState.ExitCode() != code || made != (code == 0) {
			t.Errorf("answered %q, it ended with %v; made: %v", answer, command.ProcessState, made)
		}
	}
}

func TestInstallChecksWhatItDownloads(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"good": "---\nid: good\n---\n", "mine": "---\nid: mine\n---\ntheirs\n", "page": "<html>Sign in</html>", "disguised": "---\nid: developer\n---\n",
		"climber": "---\nid: climber\ntemplates: {t: x}\nfiles: [{path: ../x, template: t}]\n---\n", "huge": strings.Repeat("x", 3<<20),
	}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch slug := filepath.Base(r.URL.Path); {
		case files[slug] == "":
			http.NotFound(w, r)
		case r.URL.Path == "/api/marketplace/recipes/"+slug:
			fmt.Fprintf(w, `{"ok": true, "recipe": {"sourceUrl": "http://%s/files/%s"}}`, r.Host, slug)
		default:
			fmt.Fprint(w, files[slug])
		}
	}))
	defer registry.Close()
	p := teamProject(t, map[string]string{"workspace/recipes/mine.md": "---\nid: mine\n---\nmine\n"})
	install := func(code int, args ...string) report {
		return p.rein(code, append([]string{"recipes", "install", "--registry-base", registry.URL}, args...)...)
	}
	for slug, want := range map[string]string{
		"page": "no front matter", "climber": "not a file inside", "huge": "larger than", "absent": "404",
		"mine": "add --overwrite", "disguised": `has the id "developer"`, "../up": "cannot be a recipe's name",
	} {
		wantText(t, install(1, slug).stderr, want)
	}
	wantText(t, p.rein(1, "recipes", "install", "good").Error, "no registry is named")
	install(0, "good", "--dry-run")
	if saved, _ := os.ReadDir(filepath.Join(p.dir, "workspace", "recipes")); len(saved) != 1 {
		t.Fatalf("these were saved: %v", saved)
	}
	install(0, "good")
	install(0, "mine", "--overwrite")
	wantText(t, p.read("workspace/recipes/good.md")+p.read("workspace/recipes/mine.md"), "id: good", "theirs")
}

// The target is 0.3 s.
func BenchmarkListTickets(b *testing.B) {
	files := map[string]string{}
	for n := range 10_000 {
		lane := []string{"backlog", "in-progress", "testing", "done"}[n%4]
		files[fmt.Sprintf("workspace-shop/work/%s/%04d-a-ticket.md", lane, n+1)] = "# A ticket\n"
	}
	p := teamProject(b, nil)
	testkit.Write(b, p.dir, files)
	var busy time.Duration
	for b.Loop() {
		listing := p.start("recipes", "tickets", "-t", "shop")
		if err := listing.Wait(); err != nil || strings.Count(listing.stdout.String(), `"stage"`) != 2*len(files) {
			b.Fatal(err, &listing.stderr)
		}
		busy += listing.ProcessState.UserTime() + listing.ProcessState.SystemTime()
	}
	b.ReportMetric(busy.Seconds()/float64(b.N), "cpu-s/op")
}
