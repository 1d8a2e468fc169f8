package media

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"
)

// luma has two APIs, each with keys and models of its own. The older one is for those who have only its key.
func luma(env *environment) vendor {
	v := vendor{
		slug: "luma-video", name: "Luma video", mediaType: Video, model: "ray-3.2",
		url: "https://agents.lumalabs.ai/v1", urlVariable: "LUMA_BASE_URL",
		login: bearerLogin("LUMA_AGENTS_API_KEY"), create: createLumaTask, lengths: func(string) []int { return []int{5, 10} },
		tasks: &tasks{id: "id", path: func(id string) string { return "/generations/" + url.PathEscape(id) }, read: readLumaTask},
	}
	if env.get("LUMA_AGENTS_API_KEY") == "" && env.get("LUMAAI_API_KEY") != "" {
		v.model, v.url, v.urlVariable = "ray-2", "https://api.lumalabs.ai/dream-machine/v1", "LUMAAI_BASE_URL"
		v.login, v.create = bearerLogin("LUMAAI_API_KEY"), createDreamMachineTask
		v.lengths = func(string) []int { return []int{5, 9} }
	}
	return v
}

func createLumaTask(o order) (string, object, error) {
	video := object{"duration": fmt.Sprintf("%ds", o.seconds)}
	if lines := min(o.shape.width, o.shape.height); slices.Contains([]int{360, 540, 720, 1080}, lines) {
		video["resolution"] = fmt.Sprintf("%dp", lines)
	}
	return "/generations", object{
		"type": "video", "model": o.Model, "prompt": o.Prompt, "video": video,
		"aspect_ratio": o.nearestShape("16:9", "1:1", "9:16", "4:3", "3:4", "21:9"),
	}, nil
}

var dreamMachineResolutions = map[int]string{540: "540p", 720: "720p", 1080: "1080p", 2160: "4k"}

func createDreamMachineTask(o order) (string, object, error) {
	body := object{
		"model": o.Model, "prompt": o.Prompt, "duration": fmt.Sprintf("%ds", o.seconds),
		"aspect_ratio": o.nearestShape("16:9", "1:1", "9:16", "4:3", "3:4", "21:9", "9:21"),
	}
	if resolution, offered := dreamMachineResolutions[min(o.shape.width, o.shape.height)]; offered {
		body["resolution"] = resolution
	}
	return "/generations/video", body, nil
}

// readLumaTask reads a task of either API.
func readLumaTask(task gjson.Result) progress {
	state := task.Get("state").Str
	return progress{
		done: state == "completed", failed: state == "failed", reason: task.Get("failure_reason").Str,
		url: cmp.Or(task.Get(`output.#(type=="video").url`).Str, task.Get("assets.video").Str),
	}
}
