package media

import (
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/url"
	"strings"
)

func gemini() vendor {
	return vendor{
		slug: "nano-banana-pro", name: "Gemini images", mediaType: Image, model: "gemini-3-pro-image",
		url: "https://generativelanguage.googleapis.com", urlVariable: "GOOGLE_GEMINI_BASE_URL",
		login:  keyLogin("X-Goog-Api-Key", "", "GEMINI_API_KEY", "GOOGLE_API_KEY"),
		create: createGeminiImage, receive: receiveGeminiImage,
	}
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
	return "/v1beta/models/" + url.PathEscape(strings.TrimPrefix(o.Model, "models/")) + ":generateContent", object{
		"contents":         []object{{"role": "user", "parts": []object{{"text": o.Prompt}}}},
		"generationConfig": object{"responseModalities": []string{"TEXT", "IMAGE"}, "imageConfig": image},
	}, nil
}

func receiveGeminiImage(_ context.Context, n *native, o order, body io.Reader) (string, error) {
	reply, err := n.readJSON(body)
	if err != nil {
		return "", err
	}
	reasons := []string{cmp.Or(reply.Get("promptFeedback.blockReason").Str, reply.Get("candidates.0.finishReason").Str, "no reason given")}
	for _, part := range reply.Get("candidates.0.content.parts").Array() {
		switch data, text := part.Get("inlineData.data").Str, part.Get("text").Str; {
		case part.Get("thought").Bool():
		case data != "":
			return n.keep(o.Request, "", base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
		case text != "":
			reasons = append(reasons, text)
		}
	}
	return "", errorf("%s made no image (%s); change the prompt", n.slug, n.excerpt(strings.Join(reasons, ": ")))
}
