package media

import (
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"slices"
	"strings"
)

// formats are those that an extension is taken to promise. Any other ending, as in take.2, is only part of a name.
const formats = "png jpeg gif webp avif heic bmp tiff svg mp4 mov webm mkv avi mp3 wav opus ogg aac flac m4a"

// convertible are the formats that rein can turn into each other.
var convertible = []string{"png", "jpeg"}

func isFormat(word string) bool { return slices.Contains(strings.Fields(formats), word) }

// checkFormat refuses a format that the model cannot give, before anything is paid for.
func (n *native) checkFormat(r *Request) error {
	offers := []string{usualFormat[n.mediaType]}
	if n.formats != nil {
		offers = n.formats(r.Model)
	}
	if !isFormat(r.Format) || slices.Contains(offers, r.Format) {
		return nil
	}
	return errorf("%s makes %s, and the path names %s; change the path's extension, or leave it out", n.slug, strings.Join(offers, " or "), r.Format)
}

// Convert copies a file of the format has, as one of the format wanted.
func Convert(w io.Writer, file io.Reader, has, wanted string) error {
	if has == wanted || !isFormat(has) || !isFormat(wanted) {
		_, err := io.Copy(w, file)
		return err
	}
	if !slices.Contains(convertible, has) || !slices.Contains(convertible, wanted) {
		return fmt.Errorf("rein cannot convert %s to %s, so change the path's extension, or leave it out", has, wanted)
	}
	picture, _, err := image.Decode(file)
	if err != nil {
		return fmt.Errorf("converting %s to %s: %w", has, wanted, err)
	}
	if wanted == "png" {
		return png.Encode(w, picture)
	}
	// JPEG has no transparency, and would show it as black.
	flat := image.NewRGBA(picture.Bounds())
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, picture, flat.Rect.Min, draw.Over)
	return jpeg.Encode(w, flat, &jpeg.Options{Quality: 95})
}
