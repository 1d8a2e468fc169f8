package media

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/flow"
	"rein/internal/testkit"
	"rein/internal/text/secret"
)

func TestFindingDrivers(t *testing.T) {
	t.Parallel()
	r := registryOf(t, map[string]string{
		"rein.yaml":                                                  "media: {skills: mine, audio: any}",
		"mine/any/generate.sh":                                       "",
		"mine/both/generate_video.sh":                                "",
		"above/generate.sh":                                          "",
		".openclaw/skills/both/generate_image.sh":                    "",
		".openclaw/skills/klingai/generate_video.sh":                 "",
		".openclaw/workspace/skills/films/scripts/generate_video.sh": "",
		".openclaw/workspace/openai-dalle/generate_image.sh":         "",
	}, "LUMAAI_API_KEY=set", "RUNWAYML_API_SECRET= ")
	for asked, want := range map[string]string{
		"video klingai":           "klingai .",
		"video skill-klingai":     "klingai .",
		"video skill-films":       "films generate_video.sh",
		"image nano-banana-image": "nano-banana-pro .",
		"image openai-dalle":      "openai-dalle generate_image.sh",
		"video ":                  "luma-video .",
		"image ":                  "nano-banana-pro .",
		"audio ":                  "any generate.sh",
		"image both":              "both makes no image",
		"image luma-video":        "luma-video makes no image",
		"video luma-vidoe":        `no media driver named "luma-vidoe"`,
		"image ../above":          "no media driver named",
	} {
		mediaType, slug, _ := strings.Cut(asked, " ")
		driver, _, err := r.For(new(step(mediaType, slug)))
		got := fmt.Sprint(err)
		if err == nil {
			got = driver.Info().Slug + " " + filepath.Base(driver.Info().Script)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s", asked, got)
		}
	}
	if got := strings.Join(r.slugs(Video), " "); got != "runway-video klingai luma-video any both films" {
		t.Errorf("the drivers of video are %s", got)
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	r := registryOf(t, nil)
	for want, m := range map[string]flow.Media{
		"<nil>":                {Type: Video, Size: "1920 × 1080", Duration: time.Second},
		"cannot read the size": {Type: Image, Size: "0x10"},
		"takes no duration":    {Type: Image, Duration: time.Second},
		"takes no size":        {Type: Audio, Size: "1:1"},
	} {
		if got := fmt.Sprint(r.Check(&m)); !strings.Contains(got, want) {
			t.Errorf("%+v gave %s", m, got)
		}
	}
}

func TestWhereKeysAndOptionsComeFrom(t *testing.T) {
	t.Parallel()
	const openclaw, kling = ".openclaw/openclaw.json", ".config/kling/.credentials"
	const entry = "media: {drivers: {luma-video: {model: mine, url: 'https://me:pw@yaml.test/'}}}"
	for _, c := range []struct{ slug, file, content, env, want string }{
		{"luma-video", openclaw, `{"env":{"LUMAAI_API_KEY":"hidden-value"}}`, "LUMAAI_API_KEY=x", "[] " + openclawFile},
		{"luma-video", openclaw, "\uFEFF{\r\n\"env\":{\"vars\":{\"LUMAAI_API_KEY\":\"hidden-value\",\"N\":1}}}", "", "[] " + openclawFile},
		{"luma-video", openclaw, `{"env":{"LUMAAI_API_KEY":""}}`, "LUMAAI_API_KEY=x", "[] the environment"},
		{"luma-video", openclaw, "// mine\n{env: {LUMAAI_API_KEY: 'hidden-value',},}", "", "[] " + openclawFile},
		{"luma-video", openclaw, `{agents: {}}`, "LUMAAI_API_KEY=x", "[] the environment"},
		{"luma-video", openclaw, `{env: {LUMAAI_API_KEY: unquoted}}`, "", "[LUMA_AGENTS_API_KEY]  [~/.openclaw/openclaw.json is left out"},
		{"luma-video", "rein.yaml", entry, "LUMAAI_BASE_URL=https://vendor.test", "mine https://yaml.test "},
		{"luma-video", "rein.yaml", entry, "REIN_LUMA_VIDEO_URL=https://own.test", "mine https://own.test "},
		{"openai-image-gen", "rein.yaml", "media: {drivers: {openai-dalle: {url: 'https://proxy.test'}}}", "", " https://proxy.test "},
		{"klingai", kling, `{"access_key_id":"a","secret_access_key":"hidden-value"}`, "", "[] " + klingFile},
		{"klingai", kling, "[default]\r\naccess_key_id = a\r\nsecret_access_key = hidden-value\r\n[other]\r\nsecret_access_key = b", "", "[] " + klingFile},
		{"klingai", kling, "api_key=hidden-value", "", "kling-3.0 "},
		{"klingai", kling, "", "KLING_ACCESS_KEY=a", "[KLING_SECRET_KEY]"},
		{"klingai", kling, "", "KLING_TOKEN=t", "[] the environment"},
	} {
		r := registryOf(t, map[string]string{c.file: c.content}, c.env)
		info := r.native(c.slug).Info()
		if got := fmt.Sprintln(info.Model, info.URL, info.Missing, info.KeyOrigin, r.Warnings()); !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s", c.content, got)
		}
		if strings.Contains(secret.NewRedactor(r.Secrets()).String(c.content), "hidden-value") {
			t.Errorf("the key in %s is not redacted", c.content)
		}
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "bash")
	const prompt = "$(touch pwned) `id` \"--help\"\nline two"
	for script, want := range map[string]string{
		`cat > a.png; echo "saved MEDIA: a.png "; echo MEDIA:b.png`:                     prompt,
		`cat > a.png; echo http://x.test/log; echo "$MEDIA_OUTPUT_DIR/a.png"; echo bye`: prompt,
		`echo -n "$# $MEDIA_DURATION $MEDIA_ASPECT_RATIO $MY_KEY" > a; echo MEDIA:a`:    "0 8 9:16 from-openclaw",
		`echo working; echo "bad $MY_KEY" >&2; exit 3`:                                  "exited with 3\nworking\n\nbad [redacted MY_KEY]",
		`echo done`: "named no file",
	} {
		r := registryOf(t, map[string]string{
			".openclaw/skills/own é/generate_video.sh": script, ".openclaw/openclaw.json": `{"env":{"MY_KEY":"from-openclaw"}}`,
		}, "MY_KEY=from-the-shell")
		m := step(Video, "own é")
		m.Size, m.Duration = "9:16", 8*time.Second
		a := invoke(t, r, m, Request{Prompt: prompt})
		got := fmt.Sprint(a.err)
		if a.err == nil {
			got = testkit.Read(t, a.file)
		}
		if !strings.Contains(got, want) || a.billed == nil || strings.Contains(a.class(), "retry") {
			t.Errorf("%s gave %q: %+v", script, got, a)
		}
	}
}

func TestAPythonSkillNeedsAPython(t *testing.T) {
	t.Parallel()
	r := registryOf(t, map[string]string{
		".openclaw/skills/bare/generate_image.py": "",
		".openclaw/skills/own/generate_image.py":  "",
		".openclaw/skills/own/.venv/bin/python":   "#!/bin/sh\necho MEDIA:by-venv.png",
	}, "PATH=")
	if err := Ready(r.named("bare")[0]); err == nil || !strings.Contains(err.Error(), "needs python3") {
		t.Errorf("with no python: %v", err)
	}
	if a := invoke(t, r, step(Image, "own"), Request{}); filepath.Base(a.file) != "by-venv.png" || Ready(r.named("own")[0]) != nil {
		t.Errorf("%+v", a)
	}
}

func TestPlaceholders(t *testing.T) {
	t.Parallel()
	r := registryOf(t, nil)
	r.Rehearsal = true
	for asked, want := range map[string]string{
		"image ": "image/png", "image .JPG": "image/jpeg", "image .mp4": "image/png", "video ": "video/mp4", "video .webm": "video/webm",
		"audio ": "audio/mpeg", "audio .wav": "audio/wave",
	} {
		mediaType, extension, _ := strings.Cut(asked, " ")
		a := invoke(t, r, step(mediaType, "not-installed"), Request{Format: Format(extension)})
		if got := http.DetectContentType([]byte(testkit.Read(t, a.file))); got != want || a.billed != nil {
			t.Errorf("%s gave %s: %+v", asked, got, a)
		}
	}
}

func TestADriverThatTheSettingsMisspellIsReportedThere(t *testing.T) {
	t.Parallel()
	const config = "media:\n  image: openai-dalle\n  video: luma-vidoe\n  drivers: {kling: {model: x}}"
	got := registryOf(t, map[string]string{"rein.yaml": config}, "").Problems()
	if len(got) != 2 || got[0].Pos.Line != 3 || got[0].Hint != `did you mean "luma-video"?` || got[1].Pos.Line != 4 {
		t.Errorf("got %v", got)
	}
}
