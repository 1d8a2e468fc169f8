package mediatest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"
)

// endpoint is one call of a vendor's API, with its replies.
type endpoint struct {
	route                    string
	admits                   func(*http.Request) bool
	fields                   rules
	done, unfinished, failed string
}

// rules says what each path of a body may hold.
type rules map[string]rule

type rule func(gjson.Result) bool

// broken names a field that is wrong or unknown.
func (rs rules) broken(body gjson.Result) string {
	paths := slices.Sorted(maps.Keys(rs))
	for name := range body.Map() {
		if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+".", name+".") }) {
			return name
		}
	}
	for _, path := range paths {
		if !rs[path](body.Get(path)) {
			return path
		}
	}
	return ""
}

func oneOf(words string) rule {
	return func(v gjson.Result) bool { return slices.Contains(strings.Fields(words), v.Str) }
}

func text(longest int) rule {
	return func(v gjson.Result) bool { return v.Str != "" && len(utf16.Encode([]rune(v.Str))) <= longest }
}

func whole(least, most int64) rule {
	return func(v gjson.Result) bool { return v.Raw == fmt.Sprint(v.Int()) && v.Int() >= least && v.Int() <= most }
}

func optional(r rule) rule { return func(v gjson.Result) bool { return !v.Exists() || r(v) } }

func imageSize(v gjson.Result) bool {
	var w, h int
	_, err := fmt.Sscanf(v.Str, "%dx%d", &w, &h)
	return v.Str == "auto" || err == nil && w%16 == 0 && h%16 == 0 && w <= 3*h && h <= 3*w && w*h >= 655360 && w*h <= 3840*2160
}

func bearer(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+Key }

func googleKey(r *http.Request) bool {
	return r.Header.Get("X-Goog-Api-Key") == Key
}

func runwayKey(r *http.Request) bool {
	return bearer(r) && r.Header.Get("X-Runway-Version") == "2024-11-06"
}

func klingToken(r *http.Request) bool {
	_, err := jwt.Parse(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), func(*jwt.Token) (any, error) { return []byte(Key), nil },
		jwt.WithValidMethods([]string{"HS256"}), jwt.WithIssuer(KlingAccess), jwt.WithExpirationRequired(), jwt.WithNotBeforeRequired())
	return err == nil
}

func encoded(file string) string { return base64.StdEncoding.EncodeToString([]byte(file)) }

func endpoints() []endpoint { return append(answeredAtOnce(), answeredLater()...) }

func answeredAtOnce() []endpoint {
	return []endpoint{{
		route: "POST /v1beta/models/gemini-3-pro-image:generateContent", admits: googleKey,
		fields: rules{
			"contents.0.role": oneOf("user"), "contents.0.parts.0.text": text(1 << 20),
			`generationConfig.responseModalities.#(=="IMAGE")`: oneOf("IMAGE"),
			"generationConfig.imageConfig.aspectRatio":         optional(oneOf("1:1 2:3 3:2 3:4 4:3 9:16 16:9 21:9")),
			"generationConfig.imageConfig.imageSize":           optional(oneOf("1K 2K 4K")),
		},
		done: `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"Here it is."},` +
			`{"thought":true,"inlineData":{"mimeType":"image/png","data":"` + encoded(PNG) + `"}},` +
			`{"inlineData":{"mimeType":"image/jpeg","data":"` + encoded(JPEG) + `"}}]}}]}`,
	}, {
		route: "POST /v1beta/models/gemini-3.8-flash-tts:generateContent", admits: googleKey,
		fields: rules{
			"contents.0.parts.0.text": text(1 << 15), "generationConfig.responseModalities.0": oneOf("AUDIO"),
			"generationConfig.speechConfig.voiceConfig.voice": oneOf("Kore Puck"),
		},
		done: `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"inlineData":{"mimeType":"audio/wav","data":"` +
			encoded(WAV) + `"}}]}}]}`,
	}, {
		route: "POST /v1/images/generations", admits: bearer,
		fields: rules{
			"model": oneOf("gpt-image-1-mini gpt-image-2.6-sunburst"), "prompt": text(32000), "size": optional(imageSize),
			"output_format": optional(oneOf("png jpeg webp")),
		},
		done: `{"created":1,"data":[{"b64_json":"` + encoded(PNG) + `"}]}`,
	}, {
		route: "POST /v1/audio/speech", admits: bearer, // as a compatible server has it
		fields: rules{
			"model": oneOf("tts-1"), "input": text(4096),
			"voice":           oneOf("alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse"),
			"response_format": optional(oneOf("mp3 opus aac flac wav pcm")),
		},
		done: MP3,
	}}
}

func answeredLater() []endpoint {
	return []endpoint{{
		route: "POST /v1/text_to_video", admits: runwayKey, done: `{"id":"$ID","estimatedCost":{"credits":$CREDITS}}`,
		fields: rules{"model": oneOf("gen4.5"), "promptText": text(1000), "ratio": oneOf("1280:720 720:1280"), "duration": whole(2, 10)},
	}, {
		route: "GET /v1/tasks/{id}", admits: runwayKey,
		done: `{"status":"SUCCEEDED","output":["$URL"]}`, unfinished: `{"status":"RUNNING","progress":0.5}`,
		failed: `{"status":"FAILED","failure":"not allowed","failureCode":"SAFETY.INPUT.TEXT"}`,
	}, {
		route: "POST /v1/generations", admits: bearer, done: `{"id":"$ID","state":"queued"}`,
		fields: rules{
			"type": oneOf("video"), "model": oneOf("ray-3.2"), "prompt": text(6000), "video.duration": optional(oneOf("5s 10s")),
			"aspect_ratio": optional(oneOf("1:1 16:9 9:16 4:3 3:4 21:9")), "video.resolution": optional(oneOf("360p 540p 720p 1080p")),
		},
	}, {
		route: "GET /v1/generations/{id}", admits: bearer,
		done: `{"state":"completed","output":[{"type":"video","url":"$URL"}]}`, unfinished: `{"state":"processing"}`,
		failed: `{"state":"failed","failure_reason":"not allowed"}`,
	}, {
		route: "POST /dream-machine/v1/generations/video", admits: bearer, done: `{"id":"$ID","state":"queued"}`,
		fields: rules{
			"model": oneOf("ray-2 ray-flash-2"), "prompt": text(5000), "duration": optional(oneOf("5s 9s")),
			"aspect_ratio": optional(oneOf("1:1 16:9 9:16 4:3 3:4 21:9 9:21")), "resolution": optional(oneOf("540p 720p 1080p 4k")),
		},
	}, {
		route: "GET /dream-machine/v1/generations/{id}", admits: bearer,
		done: `{"state":"completed","assets":{"video":"$URL"}}`, unfinished: `{"state":"dreaming","assets":null}`,
		failed: `{"state":"failed","failure_reason":"not allowed"}`,
	}, {
		route: "POST /v1/videos/text2video", admits: klingToken, done: `{"code":0,"data":{"task_id":"$ID","task_status":"submitted"}}`,
		fields: rules{
			"model_name": oneOf("kling-v2-6 kling-v3"), "prompt": text(2500),
			"mode": oneOf("std pro"), "aspect_ratio": oneOf("16:9 9:16 1:1"), "duration": oneOf("3 4 5 6 7 8 9 10 11 12 13 14 15"),
		},
	}, {
		route: "GET /v1/videos/text2video/{id}", admits: klingToken,
		done:       `{"code":0,"data":{"task_status":"succeed","task_result":{"videos":[{"url":"$URL"}]}}}`,
		unfinished: `{"code":0,"data":{"task_status":"processing"}}`,
		failed:     `{"code":0,"data":{"task_status":"failed","task_status_msg":"not allowed"}}`,
	}, {
		route: "POST /text-to-video/kling-3.0", admits: bearer, done: `{"code":0,"data":{"id":"$ID"}}`,
		fields: rules{
			"prompt": text(2500), "settings.duration": whole(3, 15), "settings.resolution": oneOf("720p 1080p"),
			"settings.aspect_ratio": oneOf("16:9 9:16 1:1"),
		},
	}, {
		route: "GET /tasks", admits: bearer,
		done:       `{"code":0,"data":[{"status":"succeeded","outputs":[{"type":"image","url":"cover"},{"type":"video","url":"$URL"}]}]}`,
		unfinished: `{"code":0,"data":[{"status":"processing"}]}`, failed: `{"code":0,"data":[{"status":"failed","message":"not allowed"}]}`,
	}}
}
