package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/meter"
	"rein/internal/step/media/mediatest"
	"rein/internal/testkit"
)

// mediaProject has the flow f, and drivers that reach only a server of the test's own.
func mediaProject(t *testing.T, flow string, files map[string]string, keys ...string) (*project, *mediatest.Server) {
	t.Helper()
	server, p := mediatest.New(t), newProject(t, map[string]string{"f/flow.yaml": flow})
	testkit.Write(t, p.dir, files)
	p.env = slices.Concat(p.env, server.Env(), keys)
	return p, server
}

func (p *project) userHome(files map[string]string) {
	p.env = append(p.env, "HOME="+testkit.Folder(p.t, files))
}

func spent(t *testing.T, r report, server *mediatest.Server, want string) {
	t.Helper()
	const cent = meter.Dollar / 100 // a fake agent pretends to cost less
	if got := fmt.Sprintf("%d ordered, %d calls, $%s", len(server.Orders()), r.Spend.Calls, (r.Spend.USD / cent * cent).Decimal()); got != want {
		t.Errorf("%s, not %s", got, want)
	}
}

func (p *project) isFake(args ...string) (report, bool) {
	run := p.start(args...)
	r := run.wait()
	var marked struct{ Fake bool }
	if err := json.Unmarshal(run.stdout.Bytes(), &marked); err != nil || r.code != 0 {
		p.t.Fatalf("rein %v exited with %d: %s\n%s", args, r.code, r.Error, r.stderr)
	}
	return r, marked.Fake
}

const (
	film     = "steps: [{id: film, media: video, provider: runway-video, ask: dough rising}]"
	allThree = `provider: fake
steps:
  - {id: idea, run: echo a rye loaf}
  - {id: cover, media: image, provider: openai-image-gen, path: art/cover.png}
  - {id: film, media: video, provider: klingai, ask: "film of {{ cover.prompt }}"}
  - {id: voice, media: audio, ask: hello, path: art/}
  - {ask: admire it}
  - {write: made.txt, content: "{{ cover.text }}\n{{ film.file_path }}\n{{ voice.text }}\n{{ film.prompt }}"}
`
)

func TestMediaIsMadePricedAndNamed(t *testing.T) {
	t.Parallel()
	p, server := mediaProject(t, allThree, map[string]string{
		"rein.yaml":   "media: {price: 0.25}",
		"prices.yaml": "models: {m: {input: 1, output: 1, cache_read: 1, cache_write_5m: 1, cache_write_1h: 1}}\nmedia: {models: {gpt-image-2.6-sunburst: 0.04}}",
	}, mediatest.Keys()...)
	r, fake := p.isFake("run", "./f")
	spent(t, r, server, "3 ordered, 4 calls, $0.54")
	wantText(t, r.stderr, "openai-image-gen, gpt-image-2.6-sunburst, key from the environment, $0.04", "kling-v3, key from the environment, no price, counted at $0.25")
	made := strings.Split(p.read("made.txt"), "\n")
	for i, want := range []string{p.dir + "/art/cover.png", r.Dir + "/media/film-*.mp4", p.dir + "/art/voice-*.wav", "film of a rye loaf"} {
		if matches, _ := filepath.Match(want, made[i]); !matches {
			t.Errorf("%s is not %s", made[i], want)
		}
	}
	if fake || testkit.Read(t, made[0])+testkit.Read(t, made[1])+testkit.Read(t, made[2]) != mediatest.PNG+mediatest.MP4+mediatest.WAV {
		t.Errorf("marked fake: %v, or the files are not the vendors'", fake)
	}
}

func TestMediaIsRehearsedWithNobodyCalled(t *testing.T) {
	t.Parallel()
	p, server := mediaProject(t, strings.Replace(allThree, "klingai", "not-installed", 1),
		map[string]string{"replies.yaml": "agent-5: [lovely]", "rein.yaml": "providers: {dry: {provider: fake}}"}, mediatest.Keys()...)
	for _, flag := range []string{"--provider=fake", "--provider=Fake", "--provider=dry", "--replies=replies.yaml"} {
		r, fake := p.isFake("run", "./f", flag)
		spent(t, r, server, "0 ordered, 4 calls, $0")
		if kind := http.DetectContentType([]byte(p.read("art/cover.png"))); !fake || kind != "image/png" {
			t.Errorf("%s: marked fake: %v, and the cover is %s", flag, fake, kind)
		}
	}
}

func TestMediaThatCannotBeMadeCostsNothing(t *testing.T) {
	t.Parallel()
	for flow, want := range map[string]struct {
		code int
		says string
	}{
		"steps: [{media: video, provider: luma-video, ask: x}]":                        {1, "set LUMA_AGENTS_API_KEY"},
		"steps: [{media: video, provider: runway-vidoe, ask: x}]":                      {1, `did you mean "runway-video"`},
		"steps: [{id: m, media: video, ask: x}, {log: '{{ m.file_pth }}'}]":            {1, `did you mean "file_path"`},
		"steps: [{media: video}]":                                                      {2, "prompt is empty"},
		"steps: [{id: up, run: echo ../x.mp4}, {media: video, path: '{{ up.text }}'}]": {2, "not inside the work folder"},
		"max_cost: 0.59\n" + film:                                                      {4, "may need $0.6"},
	} {
		p, server := mediaProject(t, flow, nil, "RUNWAYML_API_SECRET="+mediatest.Key)
		r := p.rein(want.code, "run", "./f")
		wantText(t, r.Error+r.Message+r.stderr, want.says)
		spent(t, r, server, "0 ordered, 0 calls, $0")
	}
}

func TestAVideoCostsWhatItsLengthOrItsVendorSays(t *testing.T) {
	t.Parallel()
	const long = "steps: [{media: video, provider: runway-video, ask: x, duration: 1m}]" // 10 seconds are the most
	p, server := mediaProject(t, long, nil, mediatest.Keys()...)
	wantText(t, p.rein(4, "run", "./f", "--max-cost", "1.19").Message, "may need $1.2")
	server.Answer(mediatest.Create, mediatest.Reply(http.StatusOK, `{"id":"task-0","estimatedCost":{"credits":95}}`))
	spent(t, p.rein(0, "run", "./f", "--max-cost", "1.20"), server, "0 ordered, 1 calls, $0.95")
}

func TestAKillDuringPollingPaysOnce(t *testing.T) {
	t.Parallel()
	// The cap has room for one film, so the resume cannot even reserve another.
	p, server := mediaProject(t, "max_cost: 0.6\nmax_calls: 1\n"+film, nil, mediatest.Keys()...)
	server.Pending(1000)
	run := p.start("run", "./f")
	until(t, "the task is polled", func() bool { return server.Polls() > 0 })
	run.kill()
	server.Pending(0)
	r := p.rein(0, "resume", "last")
	spent(t, r, server, "1 ordered, 1 calls, $0.6")
	if testkit.Read(t, r.Result) != mediatest.MP4 {
		t.Errorf("%s is not the film", r.Result)
	}
}

func TestAKillBeforeTheTaskHasAnIDIsNotSentAgainUnasked(t *testing.T) {
	t.Parallel()
	p, server := mediaProject(t, film, nil, mediatest.Keys()...)
	arrived, killed := make(chan struct{}), make(chan struct{})
	server.Answer(mediatest.Create, func(http.ResponseWriter, *http.Request) {
		close(arrived)
		<-killed
	})
	run := p.start("run", "./f")
	select {
	case <-arrived:
	case <-time.After(time.Minute):
		t.Error("the work was never handed over")
	}
	run.kill()
	close(killed)
	r := p.rein(2, "resume", "last")
	wantText(t, r.Message, "may have taken it on")
	spent(t, r, server, "0 ordered, 1 calls, $0.6")
	spent(t, p.rein(0, "resume", "last"), server, "1 ordered, 2 calls, $1.2")
}

func TestARetryWaitsForTheSameTask(t *testing.T) {
	t.Parallel()
	p, server := mediaProject(t, strings.Replace(film, "}", ", timeout: 1s}", 1), nil, mediatest.Keys()...)
	server.Pending(1)
	spent(t, p.rein(0, "run", "./f"), server, "1 ordered, 1 calls, $0.6")
}

func TestAFailedTaskIsOrderedAgainOnlyByAResume(t *testing.T) {
	t.Parallel()
	p, server := mediaProject(t, film, nil, mediatest.Keys()...)
	server.Failing(true)
	spent(t, p.rein(2, "run", "./f"), server, "1 ordered, 1 calls, $0.6")
	server.Failing(false)
	spent(t, p.rein(0, "resume", "last"), server, "2 ordered, 2 calls, $1.2")
}

func TestASkillsFileIsChecked(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "bash")
	outside := filepath.Join(testkit.Folder(t, map[string]string{"a.png": "private"}), "a.png")
	for script, want := range map[string]string{
		"cat > a.png; echo MEDIA:a.png":                 "",
		`cat > "$WORK/a.png"; echo "MEDIA:$WORK/a.png"`: "",
		"echo MEDIA:a.png":                              "does not exist",
		": > a.png; echo MEDIA:a.png":                   "is empty",
		"echo MEDIA:.":                                  "no plain file",
		`echo "MEDIA:$OUTSIDE"`:                         "is outside",
		`ln -s "$OUTSIDE" a.png; echo MEDIA:a.png`:      "is outside",
	} {
		p, _ := mediaProject(t, "steps: [{media: image, provider: own, ask: a loaf}]",
			map[string]string{"rein.yaml": "media: {skills: skills}", "skills/own/generate_image.sh": script}, "OUTSIDE="+outside)
		p.env = append(p.env, "WORK="+p.dir)
		if want != "" {
			wantText(t, p.rein(2, "run", "./f").Message, want)
		} else if r := p.rein(0, "run", "./f"); testkit.Read(t, r.Result) != "a loaf" || filepath.Dir(r.Result) != filepath.Join(r.Dir, "media") {
			t.Errorf("%s gave %s", script, r.Result)
		}
	}
}

func TestOpenclawsKeysAreUsedAndNeverRecorded(t *testing.T) {
	t.Parallel()
	p, server := mediaProject(t, strings.Replace(film, "]", ", {run: 'cat ~/.openclaw/openclaw.json'}]", 1), nil)
	p.userHome(map[string]string{".openclaw/openclaw.json": `{"env":{"vars":{"RUNWAYML_API_SECRET":"` + mediatest.Key + `"}}}`})
	r := p.rein(0, "run", "./f")
	spent(t, r, server, "1 ordered, 1 calls, $0.6")
	wantText(t, r.Result+r.stderr, "[redacted RUNWAYML_API_SECRET]", "key from ~/.openclaw/openclaw.json")
	_ = filepath.WalkDir(p.home, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), mediatest.Key) {
			t.Errorf("%s holds the key", path)
		}
		return nil
	})

	listing := p.start("media")
	listing.wait()
	var list struct {
		Drivers []struct {
			Slug      string
			Available bool
			Missing   []string
		}
	}
	if err := json.Unmarshal(listing.stdout.Bytes(), &list); err != nil {
		t.Fatal(err)
	}
	wantText(t, fmt.Sprint(list.Drivers), "{runway-video true []}", "{klingai false [KLING_ACCESS_KEY KLING_SECRET_KEY]}")
}

func TestAFileMadeInAWorktreeIsStillThereForLaterSteps(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitignore": "*.mp3\n", "f/flow.yaml": `steps:
  - {id: cover, media: image, ask: a loaf, path: art/cover.png, worktree: true}
  - {id: voice, media: audio, ask: hello, path: art/ignored.mp3, worktree: true}
  - run: cmp {{ cover.file_path }} art/cover.png && test -s {{ voice.file_path }}`}).inGit()
	p.rein(0, "run", "./f", "--provider", "fake")
}

func TestAMisspeltTypeOfMediaIsOneError(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"f/flow.yaml": "steps: [{media: vido, ask: a loaf}]"})
	if said := p.rein(1, "run", "./f").Error; !strings.Contains(said, `did you mean "video"`) || strings.Contains(said, "driver") {
		t.Errorf("rein said: %s", said)
	}
}
