package media

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/provider/networktest"
	"rein/internal/settings"
	"rein/internal/step/media/mediatest"
	"rein/internal/testkit"
)

// registryOf reads a home folder, which is also the project, and polls without a pause.
func registryOf(t *testing.T, files map[string]string, env ...string) *Registry {
	t.Helper()
	home := testkit.Folder(t, files)
	config, problems := settings.Load(settings.Options{Environ: append([]string{"HOME=" + home, "PATH=/usr/bin:/bin", "REIN_TRUST=1"}, env...), StartDir: home})
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	r := NewRegistry(config)
	for _, driver := range r.registered {
		driver.interval = 0
	}
	return r
}

// attempt is what came of one call of a driver.
type attempt struct {
	file    string
	err     error
	billed  []Bill
	remarks string
}

func invoke(t *testing.T, r *Registry, m flow.Media, request Request) (a attempt) {
	t.Helper()
	driver, model, err := r.For(&m)
	if err != nil {
		t.Fatal(err)
	}
	request.Model, request.Size, request.Duration, request.Dir = model, m.Size, m.Duration, t.TempDir()
	request.Env = r.env.settings.Env
	request.Billed = func(bill Bill) error {
		a.billed = append(a.billed, bill)
		return nil
	}
	request.Remark = func(format string, args ...any) { a.remarks += fmt.Sprintf(format, args...) + "\n" }
	a.file, a.err = driver.Invoke(t.Context(), &request)
	return a
}

func step(mediaType, slug string) flow.Media {
	return flow.Media{Type: mediaType, Driver: flow.Word{Text: slug}}
}

type vendorCase struct {
	mediaType, slug string
	keys            []string
	name, content   string
}

var vendors = map[string]vendorCase{
	"gemini":        {Image, "nano-banana-pro", mediatest.Keys(), "output.jpeg", mediatest.JPEG},
	"openai":        {Image, "openai-image-gen", mediatest.Keys(), "output.png", mediatest.PNG},
	"realtime":      {Audio, "openai-speech", mediatest.Keys(), "output.wav", mediatest.WAV},
	"speech":        {Audio, "openai-speech", append(mediatest.Keys(), "REIN_OPENAI_SPEECH_MODEL=tts-1"), "output.mp3", mediatest.MP3},
	"gemini speech": {Audio, "gemini-speech", mediatest.Keys(), "output.wav", mediatest.WAV},
	"newer luma":    {Video, "luma-video", append(mediatest.Keys(), "LUMA_AGENTS_API_KEY="+mediatest.Key), "output.mp4", mediatest.MP4},
	"runway":        {Video, "runway-video", mediatest.Keys(), "output.mp4", mediatest.MP4},
	"luma":          {Video, "luma-video", mediatest.Keys(), "output.mp4", mediatest.MP4},
	"kling":         {Video, "klingai", mediatest.Keys(), "output.mp4", mediatest.MP4},
	"newer kling":   {Video, "klingai", []string{"KLING_API_KEY=" + mediatest.Key}, "output.mp4", mediatest.MP4},
}

func (v vendorCase) start(t *testing.T, env ...string) (*mediatest.Server, *Registry, flow.Media) {
	server := mediatest.New(t)
	return server, registryOf(t, nil, slices.Concat(server.Env(), v.keys, env)...), step(v.mediaType, v.slug)
}

func eachVendor(t *testing.T, test func(*testing.T, vendorCase)) {
	t.Parallel()
	for name, v := range vendors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, v)
		})
	}
}

func TestEveryVendorTakesWhatItIsSent(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendorCase) {
		server, r, m := v.start(t)
		for i, size := range []string{"", "1024x1024", "16:9", "9:16", "720p", "1792x1024", "1000x333", "4:3", "512x512", "4096x4096"} {
			m.Size, m.Duration = size, []time.Duration{0, 15 * time.Second, time.Millisecond}[i%3]
			server.Pending(2)
			a := invoke(t, r, m, Request{Prompt: `A "rye" loaf, é` + "\n" + strings.Repeat("🍞 ", 300)})
			if a.err != nil {
				t.Fatalf("size %q: %v", size, a.err)
			}
			if filepath.Base(a.file) != v.name || testkit.Read(t, a.file) != v.content || len(a.billed) != 1 || len(server.Orders()) != i+1 {
				t.Errorf("size %q gave %+v after %d orders", size, a, len(server.Orders()))
			}
		}
	})
}

func TestAWrongKeyIsNotRetriedBilledOrShown(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendorCase) {
		v.keys = strings.Fields(strings.ReplaceAll(strings.Join(v.keys, " "), mediatest.Key, "stale-secret"))
		_, r, m := v.start(t)
		a := invoke(t, r, m, Request{Prompt: "a loaf"})
		e, _ := errors.AsType[*Error](a.err)
		if e == nil || e.Retry || a.billed != nil || !strings.Contains(e.Message, "; check ") ||
			strings.Contains(e.Message, "stale-secret") || strings.Contains(e.Message, "eyJ") {
			t.Errorf("%+v", a)
		}
	})
}

func TestATaskIsTakenUpAndItsFailureIsFinal(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendorCase) {
		if v.mediaType != Video {
			return
		}
		server, r, m := v.start(t)
		server.Failing(true)
		a := invoke(t, r, m, Request{Prompt: "a loaf"})
		if e, _ := errors.AsType[*Error](a.err); e == nil || e.Retry || !e.TaskOver || !strings.Contains(e.Message, "task-1 failed: not allowed") {
			t.Fatalf("%+v", a)
		}
		server.Failing(false)
		if a = invoke(t, r, m, Request{Task: a.billed[0].Task}); a.err != nil || a.billed != nil || len(server.Orders()) != 1 {
			t.Errorf("%+v after %d orders", a, len(server.Orders()))
		}
	})
}

func TestWhatIsAskedFor(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		vendor, model, size, format string
		seconds                     int
		env                         []string
		sent, remark                string
	}{
		{vendor: "gemini", size: "3840x2160", sent: `"imageConfig":{"aspectRatio":"16:9","imageSize":"4K"}`},
		{vendor: "openai", size: "1536x864", format: "webp", sent: `"output_format":"webp","prompt":"p","size":"1536x864"`},
		{vendor: "openai", model: "gpt-image-1-mini", size: "1792x1024", sent: `"size":"1536x1024"`, remark: "does not make 1792x1024"},
		{vendor: "speech", format: "wav", env: []string{"REIN_OPENAI_SPEECH_VOICE=onyx"}, sent: `"response_format":"wav","voice":"onyx"`},
		{vendor: "runway", size: "9:16", seconds: 15, sent: `"duration":10,"model":"gen4.5","promptText":"p","ratio":"720:1280"`, remark: "15 seconds"},
		{vendor: "luma", size: "1080p", seconds: 9, env: []string{"REIN_LUMA_VIDEO_MODEL=ray-flash-2"}, sent: `"9s","model":"ray-flash-2","prompt":"p","resolution":"1080p"`},
		{vendor: "newer luma", size: "720p", seconds: 9, sent: `"video":{"duration":"10s","resolution":"720p"}`, remark: "asked for 10"},
		{vendor: "realtime", env: []string{"REIN_OPENAI_SPEECH_VOICE=marin"}, sent: `"voice":"marin"`},
		{vendor: "gemini speech", env: []string{"REIN_GEMINI_SPEECH_VOICE=Puck"}, sent: `"voice":"Puck"`},
		{vendor: "kling", seconds: 15, sent: `"duration":"15","mode":"pro","model_name":"kling-v3"`},
		{vendor: "kling", model: "kling-v2-6", seconds: 15, sent: `"duration":"10"`, remark: "asked for 10"},
		{vendor: "newer kling", seconds: 15, sent: `"duration":15`},
	} {
		server, r, m := vendors[c.vendor].start(t, c.env...)
		m.Model, m.Size, m.Duration = c.model, c.size, time.Duration(c.seconds)*time.Second
		a := invoke(t, r, m, Request{Prompt: "p", Format: c.format})
		if sent := fmt.Sprint(server.Orders()); !strings.Contains(sent, c.sent) || !strings.Contains(a.remarks, c.remark) || c.remark == "" && a.remarks != "" {
			t.Errorf("%s was sent %s: %+v", c.vendor, sent, a)
		}
	}
}

func TestFailuresAreClassed(t *testing.T) {
	t.Parallel()
	const create, poll, download = mediatest.Create, mediatest.Poll, mediatest.Download
	reply, events, sound := mediatest.Reply, mediatest.Events, mediatest.Sound(mediatest.Samples)
	ended := func(status, details string) string {
		return `{"type":"response.done","response":{"status":"` + status + `","status_details":` + details + `}}`
	}
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	busy := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "7")
		reply(429, `{"error":{"message":"slow down"}}`)(w, r)
	}
	cut := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9999")
		fmt.Fprint(w, mediatest.MP4)
	}
	for _, c := range []struct {
		vendor, call string
		answer       http.HandlerFunc
		times        int
		want         string // how it is classed
		says         string
	}{
		{"openai", create, busy, 1, "retry 7s", "slow down"},
		{"openai", create, reply(503, ""), 1, "retry", "503"},
		{"openai", create, reply(429, `{"error":{"message":"pay","code":"insufficient_quota"}}`), 1, "", "pay"},
		{"openai", create, reply(400, `{"error":{"message":"no such model"}}`), 1, "", "no such model"},
		{"openai", create, hangUp, 1, "billed", "may have taken the work on"},
		{"openai", create, reply(200, "<html>"), 1, "billed", "not JSON"},
		{"speech", create, reply(200, ""), 1, "billed", "gave no audio"},
		{"realtime", create, busy, 1, "retry 7s", "slow down"},
		{"realtime", create, reply(404, ""), 1, "", "only the Speech API"},
		{"realtime", create, events(`{"type":"error","error":{"message":"no such voice"}}`), 1, "", "no such voice"},
		{"realtime", create, events(ended("failed", `{"error":{"type":"server_error"}}`)), 1, "retry", "server_error"},
		{"realtime", create, events(ended("failed", `{"error":{"code":"insufficient_quota"}}`)), 1, "", "insufficient_quota"},
		{"realtime", create, events(sound, ended("incomplete", `{"reason":"content_filter"}`)), 1, "billed", "content_filter"},
		{"realtime", create, events(sound), 1, "billed", "broke off"},
		{"gemini speech", create, reply(200, geminiSamples("MAX_TOKENS")), 1, "billed", "did not finish"},
		{"gemini", create, reply(200, `{"promptFeedback":{"blockReason":"SAFETY"}}`), 1, "billed", "no image (SAFETY)"},
		{"runway", create, reply(504, ""), 1, "billed", "may have taken the work on"},
		{"runway", create, reply(524, ""), 1, "billed", "may have taken the work on"},
		{"runway", create, reply(200, `{}`), 1, "billed", "no task id"},
		{"runway", poll, reply(500, ""), patience - 1, "billed made", ""},
		{"runway", poll, reply(500, ""), patience, "billed retry", "500"},
		{"runway", poll, reply(401, ""), 1, "billed", "check RUNWAYML_API_SECRET"},
		{"runway", poll, reply(404, ""), 1, "billed over", "404"},
		{"luma", poll, reply(200, `{"state":"completed"}`), 1, "billed over", "no file"},
		{"luma", download, reply(403, ""), 1, "billed retry", "403"},
		{"luma", download, reply(200, "<html>sign in"), 1, "billed retry", "gave no video"},
		{"luma", download, cut, 1, "billed retry", "EOF"},
		{"luma", download, hangUp, 1, "billed retry", "EOF"},
		{"kling", create, reply(429, `{"code":1102,"message":"pack used up"}`), 1, "", "pack used up"},
		{"kling", create, reply(429, `{"code":1302,"message":"too fast"}`), 1, "retry 1m0s", "too fast"},
		{"kling", create, reply(200, `{"code":1201,"message":"bad field"}`), 1, "", "bad field"},
	} {
		server, r, m := vendors[c.vendor].start(t)
		server.Answer(c.call, slices.Repeat([]http.HandlerFunc{c.answer}, c.times)...)
		a := invoke(t, r, m, Request{Prompt: "a loaf"})
		if said := fmt.Sprint(a.err); a.class() != c.want || !strings.Contains(said, c.says) || strings.Contains(said, "signature") {
			t.Errorf("%s's %s is classed %q, not %q: %v", c.vendor, c.call, a.class(), c.want, a.err)
		}
	}
}

func geminiSamples(finish string) string {
	return `{"candidates":[{"finishReason":"` + finish + `","content":{"parts":[` +
		`{"inlineData":{"mimeType":"audio/L16;codec=pcm;rate=24000","data":"AQA="}},{"inlineData":{"data":"AgA="}}]}}]}`
}

func TestBareSamplesBecomeAFileAndStrayingIsTold(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		vendor string
		answer http.HandlerFunc
		remark string
	}{
		{"gemini speech", mediatest.Reply(200, geminiSamples("STOP")), ""},
		{"realtime", mediatest.Events(mediatest.Speech("how are you")...), ""},
		{"realtime", mediatest.Events(mediatest.Speech("Fine.")...), "gpt-realtime-2.1-mini did not keep to the text, and said: Fine.\n"},
	} {
		server, r, m := vendors[c.vendor].start(t)
		server.Answer(mediatest.Create, c.answer)
		if a := invoke(t, r, m, Request{Prompt: "How are you?"}); a.err != nil || testkit.Read(t, a.file) != mediatest.WAV || a.remarks != c.remark {
			t.Errorf("%s: %+v", c.vendor, a)
		}
	}
}

func TestEveryVendorIsReachedThroughACompanysNetwork(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendorCase) {
		server := mediatest.New(t)
		network := networktest.New(t, server.URL, false)
		env := strings.Fields(strings.ReplaceAll(strings.Join(server.Env(), " "), server.URL, networktest.URL))
		r := registryOf(t, nil, slices.Concat(env, v.keys, []string{
			"HTTPS_PROXY=" + network.Proxy, "NODE_EXTRA_CA_CERTS=" + network.Authority, variablePrefix(v.slug) + "_HEADERS=X-Team: bakery",
		})...)
		if a := invoke(t, r, step(v.mediaType, v.slug), Request{Prompt: "a loaf"}); a.err != nil || network.Header("X-Team") != "bakery" {
			t.Errorf("%+v, and X-Team is %q", a, network.Header("X-Team"))
		}
	})
}

func (a attempt) class() string {
	e, _ := errors.AsType[*Error](a.err)
	if e == nil {
		e = &Error{}
	}
	var words []string
	for i, holds := range []bool{a.billed != nil, a.err == nil, e.Retry, e.RetryAfter > 0, e.TaskOver} {
		if holds {
			words = append(words, []string{"billed", "made", "retry", e.RetryAfter.String(), "over"}[i])
		}
	}
	return strings.Join(words, " ")
}

func TestAKeyGoesNowhereElse(t *testing.T) {
	t.Parallel()
	server, r, m := vendors["gemini"].start(t)
	server.Answer(mediatest.Create, http.RedirectHandler(server.FileURL(), http.StatusTemporaryRedirect).ServeHTTP)
	if a := invoke(t, r, m, Request{Prompt: "a loaf"}); a.class() != "" || !strings.Contains(a.err.Error(), "follows no redirect") {
		t.Errorf("%+v", a)
	}
	server.Answer(mediatest.Create, mediatest.Reply(200, `{"data":[{"url":"`+server.FileURL()+`"}]}`))
	if a := invoke(t, r, step(Image, "openai-image-gen"), Request{Prompt: "a loaf"}); a.class() != "billed made" {
		t.Errorf("%+v", a)
	}
}

func TestWhatWasNeverSentIsNotBilled(t *testing.T) {
	t.Parallel()
	// Its certificate is not trusted, so no request reaches it.
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	_, r, m := vendors["luma"].start(t, "LUMAAI_BASE_URL="+untrusted.URL)
	if a := invoke(t, r, m, Request{Prompt: "a loaf"}); a.class() != "" || !strings.Contains(a.err.Error(), "NODE_EXTRA_CA_CERTS") {
		t.Errorf("%+v", a)
	}
	if a := invoke(t, r, step(Audio, ""), Request{Prompt: strings.Repeat("é", 4097)}); a.class() != "" || !strings.Contains(a.err.Error(), "at most 4096") {
		t.Errorf("%+v", a)
	}
}

func TestWhatAVendorCannotMakeIsRefusedBeforeItIsOrdered(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ vendor, prompt, format, want string }{
		{"runway", strings.Repeat("🍞", 501), "", "at most 1000 characters, and the prompt has 1002"},
		{"runway", "p", "webm", "makes mp4, and the path names webm"},
		{"realtime", "p", "mp3", "makes wav, and the path names mp3"},
		{"gemini", "p", "webp", "the path names webp"},
	} {
		server, r, m := vendors[c.vendor].start(t)
		a := invoke(t, r, m, Request{Prompt: c.prompt, Format: c.format})
		if a.class() != "" || len(server.Orders()) > 0 || !strings.Contains(fmt.Sprint(a.err), c.want) {
			t.Errorf("%s: %+v", c.vendor, a)
		}
	}
}

func TestAnInterruptDoesNotLoseTheTask(t *testing.T) {
	t.Parallel()
	server, r, _ := vendors["luma"].start(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	server.Answer(mediatest.Create, func(w http.ResponseWriter, _ *http.Request) {
		interrupt()
		fmt.Fprint(w, `{"id":"task-1"}`)
	})
	var noted string
	_, err := r.native("luma-video").Invoke(ctx, &Request{Prompt: "a loaf", Billed: func(bill Bill) error {
		noted = bill.Task
		return nil
	}})
	if noted != "task-1" || !errors.Is(err, context.Canceled) {
		t.Errorf("the task is %q, after %v", noted, err)
	}
}
