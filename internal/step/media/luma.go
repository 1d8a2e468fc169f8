package media

import (
	"fmt"
	"net/url"

	"github.com/tidwall/gjson"
)

func luma() vendor {
	return vendor{
		slug: "luma-video", name: "Luma video", mediaType: Video, model: "ray-2",
		url: "https://api.lumalabs.ai/dream-machine/v1", urlVariable: "LUMAAI_BASE_URL",
		login: bearerLogin("LUMAAI_API_KEY"), create: createLumaTask,
		tasks: &tasks{id: "id", path: func(id string) string { return "/generations/" + url.PathEscape(id) }, read: readLumaTask},
	}
}

var lumaResolutions = map[int]string{540: "540p", 720: "720p", 1080: "1080p", 2160: "4k"}

func createLumaTask(o order) (string, object, error) {
	body := object{
		"model": o.Model, "prompt": o.Prompt, "duration": fmt.Sprintf("%ds", o.nearestSeconds(5, 9)),
		"aspect_ratio": o.nearestShape("16:9", "1:1", "9:16", "4:3", "3:4", "21:9", "9:21"),
	}
	if resolution, offered := lumaResolutions[min(o.shape.width, o.shape.height)]; offered {
		body["resolution"] = resolution
	}
	return "/generations/video", body, nil
}

func readLumaTask(task gjson.Result) progress {
	state := task.Get("state").Str
	return progress{done: state == "completed", failed: state == "failed", url: task.Get("assets.video").Str, reason: task.Get("failure_reason").Str}
}
