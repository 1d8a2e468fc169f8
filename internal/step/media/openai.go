package media

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	"rein/internal/provider"
)

// The first of each is the default.
var (
	openAIImageFormats = []string{"png", "jpeg", "webp"}
	speechFormats      = []string{"mp3", "opus", "aac", "flac", "wav"}
)

func openAI(slug, name, mediaType, model string) vendor {
	return vendor{
		slug: slug, name: name, mediaType: mediaType, model: model,
		url: "https://api.openai.com/v1", urlVariable: "OPENAI_BASE_URL", login: bearerLogin("OPENAI_API_KEY"),
		headersVariable: provider.OpenAIHeaders,
	}
}

func openAIImage() vendor {
	v := openAI("openai-image-gen", "OpenAI images", Image, "gpt-image-2.6-sunburst")
	v.create, v.receive = createOpenAIImage, receiveOpenAIImage
	v.formats = func(string) []string { return openAIImageFormats }
	return v
}

func createOpenAIImage(o order) (string, object, error) {
	body := object{"model": o.Model, "prompt": o.Prompt, "size": openAISize(o)}
	if format := o.format(openAIImageFormats...); format != "png" {
		body["output_format"] = format
	}
	return "/images/generations", body, nil
}

func openAISize(o order) string {
	s := o.shape
	longer, shorter := max(s.width, s.height), min(s.width, s.height)
	free := s.width%16 == 0 && s.height%16 == 0 && longer <= 3*shorter && longer <= 3840 &&
		longer*shorter >= 655_360 && longer*shorter <= 8_294_400
	if s.pixels && free && !strings.HasPrefix(o.Model, "gpt-image-1") {
		return fmt.Sprintf("%dx%d", s.width, s.height)
	}
	return o.nearestShape("1024x1024", "1536x1024", "1024x1536")
}

func receiveOpenAIImage(ctx context.Context, n *native, o order, body io.Reader) (string, error) {
	reply, err := n.readJSON(body)
	if err != nil {
		return "", err
	}
	if data := reply.Get("data.0.b64_json").Str; data != "" {
		return n.keep(o.Request, "", base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	}
	if address := reply.Get("data.0.url").Str; address != "" {
		return n.download(ctx, o.Request, address)
	}
	return "", errorf("%s made no image: %s", n.slug, n.said(reply.Raw))
}

// longestSpeech is in characters.
const longestSpeech = 4096

// openAISpeech speaks through the Realtime API. Any other model goes to the Speech API, which OpenAI ends on 2027-01-06
// but other servers go on offering.
func openAISpeech(env *environment) vendor {
	v := openAI("openai-speech", "OpenAI speech", Audio, "gpt-realtime-2.1-mini")
	voice := cmp.Or(env.get("REIN_OPENAI_SPEECH_VOICE"), "coral")
	v.realtime = func(model string) bool { return strings.Contains(model, "realtime") }
	v.formats = func(model string) []string {
		if v.realtime(model) {
			return []string{"wav"}
		}
		return speechFormats
	}
	v.create = func(o order) (string, object, error) {
		if length := utf8.RuneCountInString(o.Prompt); length > longestSpeech {
			return "", nil, errorf("%s speaks at most %d characters, and the text has %d; split it, and use each", v.slug, longestSpeech, length)
		}
		if v.realtime(o.Model) {
			return "/realtime?model=" + url.QueryEscape(o.Model), readAloud(o.Prompt, voice), nil
		}
		return "/audio/speech", object{"model": o.Model, "input": o.Prompt, "voice": voice, "response_format": speechFormat(o)}, nil
	}
	v.receive = func(_ context.Context, n *native, o order, body io.Reader) (string, error) {
		return n.keep(o.Request, speechFormat(o), body)
	}
	return v
}

func speechFormat(o order) string { return o.format(speechFormats...) }
