package media

import (
	"context"
	"embed"
)

// Fake is the slug of the driver that calls nobody and costs nothing.
const Fake = "fake"

// A grey picture, a second of it, and a moment of silence, each named TYPE.FORMAT.
//
//go:embed placeholders
var placeholders embed.FS

type placeholder struct{ mediaType string }

func (p placeholder) Info() Info {
	return Info{Slug: Fake, Name: "placeholder", Type: p.mediaType, Model: Fake}
}

func (p placeholder) Invoke(_ context.Context, r *Request) (string, error) {
	format := r.Format
	file, err := placeholders.Open("placeholders/" + p.mediaType + "." + format)
	if err != nil {
		format = usualFormat[p.mediaType]
		if file, err = placeholders.Open("placeholders/" + p.mediaType + "." + format); err != nil {
			return "", err
		}
	}
	defer file.Close()
	return r.save(format, file)
}
