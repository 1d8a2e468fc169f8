package media

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"
)

const klingFile = "~/.config/kling/.credentials"

// kling has two generations of API, and the kind of key says which to use.
func kling(env *environment) vendor {
	v := vendor{
		slug: "klingai", name: "Kling video", mediaType: Video, model: "kling-v3",
		url: "https://api-singapore.klingai.com", urlVariable: "KLING_BASE_URL",
		login: klingPairLogin, create: createKlingTask, refusal: klingRefusal, lengths: klingLengths,
		tasks: &tasks{id: "data.task_id", path: func(id string) string { return klingPath + "/" + url.PathEscape(id) }, read: readKlingTask},
	}
	switch {
	case len(klingPairLogin(env).missing) == 0:
	case env.get("KLING_TOKEN") != "":
		v.login = bearerLogin("KLING_TOKEN")
	case env.get("KLING_API_KEY") != "" || env.kling["api_key"] != "":
		v.model, v.login, v.create = "kling-3.0", klingKeyLogin, createNewerKlingTask
		v.tasks = &tasks{id: "data.id", path: func(id string) string { return "/tasks?task_ids=" + url.QueryEscape(id) }, read: readNewerKlingTask}
	}
	return v
}

// parseKlingCredentials reads JSON, or the default section of an INI file.
func parseKlingCredentials(text string) (map[string]string, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		var values object
		if json.Unmarshal([]byte(text), &values) != nil {
			return nil, errors.New("it is not a JSON object") // the parser's error may quote a key
		}
		return textsOf(values), nil
	}
	values, inDefault := map[string]string{}, true
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			inDefault = strings.EqualFold(line, "[default]")
		} else if name, value, found := strings.Cut(line, "="); found && inDefault && !strings.ContainsAny(name, "#;") {
			values[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, " \t\"'")
		}
	}
	return values, nil
}

// klingSecret reads the first of the variables, or else a key of the credentials file.
func (e *environment) klingSecret(inFile string, variables ...string) (value, origin string) {
	if value, origin = e.lookup(variables...); value == "" && e.kling[inFile] != "" {
		return e.kling[inFile], klingFile
	}
	return value, origin
}

// klingPairLogin signs a short-lived token for each request.
func klingPairLogin(env *environment) login {
	access, _ := env.klingSecret("access_key_id", "KLING_ACCESS_KEY", "KLINGAI_API_ACCESS_KEY")
	secret, origin := env.klingSecret("secret_access_key", "KLING_SECRET_KEY", "KLINGAI_API_SECRET_KEY")
	l := login{requires: []string{"KLING_ACCESS_KEY", "KLING_SECRET_KEY"}, origin: origin, secrets: []string{access, secret}}
	for i, value := range l.secrets {
		if value == "" {
			l.missing = append(l.missing, l.requires[i])
		}
	}
	l.sign = func(h http.Header) error {
		now := time.Now().Unix()
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"iss": access, "exp": now + 1800, "nbf": now - 5}).
			SignedString([]byte(secret))
		h.Set("Authorization", "Bearer "+token)
		return err
	}
	return l
}

func klingKeyLogin(env *environment) login {
	key, origin := env.klingSecret("api_key", "KLING_API_KEY")
	return login{requires: []string{"KLING_API_KEY"}, origin: origin, secrets: []string{key}, sign: func(h http.Header) error {
		h.Set("Authorization", "Bearer "+key)
		return nil
	}}
}

// klingRefusal knows that trouble with a key or an account does not pass, though some of it comes as a 429.
func klingRefusal(reply gjson.Result) (refused, hopeless bool) {
	code := reply.Get("code").Int()
	return code != 0, code >= 1000 && code <= 1102
}

const klingPath = "/v1/videos/text2video"

func createKlingTask(o order) (string, object, error) {
	return klingPath, object{
		"model_name": o.Model, "prompt": o.Prompt, "mode": "pro", "aspect_ratio": klingRatio(o), "duration": strconv.Itoa(o.seconds),
	}, nil
}

func createNewerKlingTask(o order) (string, object, error) {
	resolution := "1080p"
	if min(o.shape.width, o.shape.height) == 720 {
		resolution = "720p"
	}
	return "/text-to-video/" + url.PathEscape(o.Model), object{
		"prompt": o.Prompt, "settings": object{"duration": o.seconds, "resolution": resolution, "aspect_ratio": klingRatio(o)},
	}, nil
}

func klingRatio(o order) string { return o.nearestShape("16:9", "9:16", "1:1") }

func klingLengths(model string) []int {
	switch generation := strings.TrimPrefix(strings.TrimPrefix(model, "kling-"), "v"); cmp.Or(generation, "?")[0] {
	case '1', '2':
		return []int{5, 10}
	case '3':
		return span(3, 15)
	default:
		return nil
	}
}

func readKlingTask(reply gjson.Result) progress {
	task := reply.Get("data")
	status := task.Get("task_status").Str
	return progress{
		done: status == "succeed", failed: status == "failed",
		url: task.Get("task_result.videos.0.url").Str, reason: task.Get("task_status_msg").Str,
	}
}

func readNewerKlingTask(reply gjson.Result) progress {
	task := reply.Get("data.0")
	status := task.Get("status").Str
	return progress{
		done: status == "succeeded", failed: status == "failed",
		url: task.Get(`outputs.#(type=="video").url`).Str, reason: task.Get("message").Str,
	}
}
