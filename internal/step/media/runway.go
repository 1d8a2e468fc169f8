package media

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"rein/internal/meter"
)

func runway() vendor {
	return vendor{
		slug: "runway-video", name: "Runway video", mediaType: Video, model: "gen4.5",
		url: "https://api.dev.runwayml.com", urlVariable: "RUNWAYML_BASE_URL",
		login: runwayLogin, create: createRunwayTask, lengths: runwayLengths,
		tasks: &tasks{
			id: "id", path: func(id string) string { return "/v1/tasks/" + url.PathEscape(id) },
			read: readRunwayTask, cost: runwayCost,
		},
	}
}

func runwayLogin(env *environment) login {
	l := bearerLogin("RUNWAYML_API_SECRET")(env)
	sign := l.sign
	l.sign = func(h http.Header) error {
		h.Set("X-Runway-Version", "2024-11-06")
		return sign(h)
	}
	return l
}

func runwayLengths(model string) []int {
	switch {
	case model == "gen4.5":
		return span(2, 10)
	case strings.HasPrefix(model, "veo3.1"):
		return []int{4, 6, 8}
	default:
		return nil
	}
}

// runwayCost is the most that the task may charge. A credit is a cent.
func runwayCost(reply gjson.Result) meter.Money {
	credits, _ := meter.ParseMoney(reply.Get("estimatedCost.credits").Raw) // with none, the table's price stands
	return credits / 100
}

func createRunwayTask(o order) (string, object, error) {
	const longestPrompt = 1000
	isVeo, ratios := strings.HasPrefix(o.Model, "veo3.1"), []string{"1280:720", "720:1280"}
	if length := len(utf16.Encode([]rune(o.Prompt))); length > longestPrompt && (isVeo || o.Model == "gen4.5") {
		return "", nil, errorf("%s reads at most %d characters, and the prompt has %d; shorten it, or ask the step that writes it for less",
			o.Model, longestPrompt, length)
	}
	switch {
	case o.Model == "gen4.5":
	case isVeo:
		if min(o.shape.width, o.shape.height) >= 1080 {
			ratios = []string{"1920:1080", "1080:1920"}
		}
	case o.shape.given(): // each of the other models has its own list
		ratios = []string{fmt.Sprintf("%d:%d", o.shape.width, o.shape.height)}
	}
	return "/v1/text_to_video", object{
		"model": o.Model, "promptText": o.Prompt, "ratio": o.nearestShape(ratios...), "duration": o.seconds,
	}, nil
}

func readRunwayTask(task gjson.Result) progress {
	switch task.Get("status").Str {
	case "SUCCEEDED":
		return progress{done: true, url: task.Get("output.0").Str}
	case "FAILED":
		return progress{failed: true, reason: task.Get("failure").Str + " " + task.Get("failureCode").Str}
	case "CANCELLED":
		return progress{failed: true, reason: "it was cancelled"}
	default:
		return progress{}
	}
}
