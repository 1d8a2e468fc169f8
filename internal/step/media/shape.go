package media

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const sizeHint = "write pixels such as 1024x1024, a ratio such as 16:9, or lines such as 720p"

// shape is a size that a step asks for. The zero shape leaves it to the driver.
type shape struct {
	width, height int
	pixels        bool // else it is only a ratio
}

func parseShape(size string) (shape, error) {
	text := strings.NewReplacer(" ", "", "×", "x").Replace(strings.ToLower(size))
	if text == "" || text == "auto" {
		return shape{}, nil
	}
	side := func(digits string) int {
		n, _ := strconv.ParseUint(digits, 10, 16) // what is no number is zero, and refused
		return int(n)
	}
	var s shape
	if lines, found := strings.CutSuffix(text, "p"); found {
		s = shape{side(lines) * 16 / 9, side(lines), true}
	} else if i := strings.IndexAny(text, "x:"); i >= 0 {
		s = shape{side(text[:i]), side(text[i+1:]), text[i] == 'x'}
	}
	if s.width == 0 || s.height == 0 {
		return shape{}, fmt.Errorf("the size %q cannot be read; %s", size, sizeHint)
	}
	return s, nil
}

func (s shape) given() bool { return s.width > 0 }

// slant is the logarithm of the ratio, so that wide and tall are as far from square.
func (s shape) slant() float64 { return math.Log(float64(s.width) / float64(s.height)) }

// order is a request as a vendor's API is about to be given it.
type order struct {
	*Request
	shape   shape
	seconds int // of a video
}

// nearestShape picks the offer whose ratio is closest, or the first when no size was asked for.
func (o order) nearestShape(offers ...string) string {
	if !o.shape.given() {
		return offers[0]
	}
	distance := func(offer string) float64 {
		s, _ := parseShape(offer) // the offers are constants
		return math.Abs(s.slant() - o.shape.slant())
	}
	best := slices.MinFunc(offers, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(best) > 0.02 {
		o.Remark("%s does not make %s, so it was asked for %s", o.Model, o.Size, best)
	}
	return best
}

const defaultSeconds = 5

func seconds(d time.Duration) int {
	if d <= 0 {
		return defaultSeconds
	}
	return max(int(d.Round(time.Second)/time.Second), 1)
}

// nearest picks the closest length on offer. With no offers, any length will do.
func nearest(asked int, offers []int) int {
	if len(offers) == 0 {
		return asked
	}
	return slices.MinFunc(offers, func(a, b int) int { return max(a-asked, asked-a) - max(b-asked, asked-b) })
}

func (o order) nearestSeconds(offers []int) int {
	asked := seconds(o.Duration)
	best := nearest(asked, offers)
	if best != asked && o.Duration > 0 {
		o.Remark("%s does not make %d seconds, so it was asked for %d", o.Model, asked, best)
	}
	return best
}

// Seconds is the length that a driver orders of a model when a step asks for this one, which may be zero.
func Seconds(driver Driver, model string, asked time.Duration) int {
	return nearest(seconds(asked), Lengths(driver, model))
}

// Lengths lists the seconds of video that a driver can order of a model, if those are known.
func Lengths(driver Driver, model string) []int {
	if n, isNative := driver.(*native); isNative && n.lengths != nil {
		return n.lengths(model)
	}
	return nil
}

func span(first, last int) (all []int) {
	for n := first; n <= last; n++ {
		all = append(all, n)
	}
	return all
}

// format is the one that was asked for if it is on offer, and else the first.
func (o order) format(offers ...string) string {
	if slices.Contains(offers, o.Format) {
		return o.Format
	}
	return offers[0]
}

// Format is the format that a file's extension stands for.
func Format(extension string) string {
	format := strings.ToLower(strings.TrimPrefix(extension, "."))
	if format == "jpg" {
		return "jpeg"
	}
	return format
}
