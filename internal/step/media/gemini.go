package media

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"mime"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"rein/internal/provider"
)

func gemini(slug, name, mediaType, model string) vendor {
	return vendor{
		slug: slug, name: name, mediaType: mediaType, model: model,
		url: "https://generativelanguage.googleapis.com", urlVariable: "GOOGLE_GEMINI_BASE_URL",
		login: keyLogin("X-Goog-Api-Key", "", "GEMINI_API_KEY", "GOOGLE_API_KEY"), headersVariable: provider.GeminiHeaders,
	}
}

func geminiImage() vendor {
	v := gemini("nano-banana-pro", "Gemini images", Image, "gemini-3-pro-image")
	v.create, v.receive = createGeminiImage, receiveGeminiImage
	v.formats = func(string) []string { return convertible }
	return v
}

func geminiSpeech(env *environment) vendor {
	v := gemini("gemini-speech", "Gemini speech", Audio, "gemini-3.8-flash-tts")
	voice := object{"voiceConfig": object{"voice": cmp.Or(env.get("REIN_GEMINI_SPEECH_VOICE"), "Kore")}}
	v.create = func(o order) (string, object, error) {
		return generateContent(o, object{"responseModalities": []string{"AUDIO"}, "speechConfig": voice})
	}
	v.receive = receiveGeminiSpeech
	v.formats = func(string) []string { return []string{"wav"} }
	return v
}

func generateContent(o order, config object) (string, object, error) {
	return "/v1beta/models/" + url.PathEscape(strings.TrimPrefix(o.Model, "models/")) + ":generateContent", object{
		"contents": []object{{"role": "user", "parts": []object{{"text": o.Prompt}}}}, "generationConfig": config,
	}, nil
}

func createGeminiImage(o order) (string, object, error) {
	image := object{}
	if o.shape.given() {
		image["aspectRatio"] = o.nearestShape("1:1", "2:3", "3:2", "3:4", "4:3", "9:16", "16:9", "21:9")
	}
	switch longer := max(o.shape.width, o.shape.height); {
	case longer >= 3840:
		image["imageSize"] = "4K"
	case longer >= 1792:
		image["imageSize"] = "2K"
	}
	return generateContent(o, object{"responseModalities": []string{"TEXT", "IMAGE"}, "imageConfig": image})
}

func receiveGeminiImage(_ context.Context, n *native, o order, body io.Reader) (string, error) {
	files, _, err := geminiFiles(n, body)
	if err != nil {
		return "", err
	}
	return n.keep(o.Request, "", base64.NewDecoder(base64.StdEncoding, strings.NewReader(files[0].Get("data").Str)))
}

// receiveGeminiSpeech takes a WAV file, or the bare samples that the models before version 3.8 give.
func receiveGeminiSpeech(_ context.Context, n *native, o order, body io.Reader) (string, error) {
	files, finish, err := geminiFiles(n, body)
	if err != nil {
		return "", err
	}
	if finish != "" && finish != "STOP" {
		return "", errorf("%s did not finish speaking (%s); shorten the text, or change it", n.slug, n.excerpt(finish))
	}
	var sound []byte
	for _, file := range files {
		if sound, err = base64.StdEncoding.AppendDecode(sound, []byte(file.Get("data").Str)); err != nil {
			return "", errorf("%s's audio cannot be read: %v", n.slug, err)
		}
	}
	if bytes.HasPrefix(sound, []byte("RIFF")) {
		return o.save("wav", bytes.NewReader(sound))
	}
	const usualRate = 24000
	_, parameters, _ := mime.ParseMediaType(files[0].Get("mimeType").Str) // as in audio/L16;codec=pcm;rate=24000
	rate, _ := strconv.Atoi(parameters["rate"])
	return o.save("wav", asWAV(sound, cmp.Or(rate, usualRate)))
}

// geminiFiles returns the files of a reply, of which there is at least one, and why the model stopped.
func geminiFiles(n *native, body io.Reader) (files []gjson.Result, finish string, err error) {
	reply, err := n.readJSON(body)
	if err != nil {
		return nil, "", err
	}
	finish = reply.Get("candidates.0.finishReason").Str
	reasons := []string{cmp.Or(reply.Get("promptFeedback.blockReason").Str, finish, "no reason given")}
	for _, part := range reply.Get("candidates.0.content.parts").Array() {
		switch file, text := part.Get("inlineData"), part.Get("text").Str; {
		case part.Get("thought").Bool():
		case file.Get("data").Str != "":
			files = append(files, file)
		case text != "":
			reasons = append(reasons, text)
		}
	}
	if len(files) == 0 {
		return nil, "", errorf("%s made no %s (%s); change the prompt", n.slug, n.mediaType, n.excerpt(strings.Join(reasons, ": ")))
	}
	return files, finish, nil
}
