package check

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

func (c *checker) paths(_ int, s *flow.Step) {
	if s.Write != nil {
		c.insideWorkFolder(s.Write.Path)
	}
	if s.Media != nil {
		c.insideWorkFolder(s.Media.Path)
	}
	if s.Agent == nil {
		return
	}
	for _, glob := range s.Agent.Protect {
		c.glob(glob)
	}
	if s.Agent.Writes != nil {
		for _, glob := range *s.Agent.Writes {
			c.glob(glob)
		}
	}
}

// sketch renders a template with "x" for each value. The real values are checked when the step runs.
func sketch(t flow.Template) string {
	text, _ := t.Render(func(flow.Ref) (any, error) { return "x", nil })
	return text
}

func (c *checker) insideWorkFolder(t flow.Template) {
	if clean := path.Clean(sketch(t)); path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") || strings.HasPrefix(clean, "~/") {
		c.add(diag.Errorf(t.Pos, "path_outside", "%s is outside the work folder", t).WithHint("give a path that starts in the work folder and stays there"))
	}
}

func (c *checker) glob(t flow.Template) {
	c.insideWorkFolder(t)
	switch text := sketch(t); {
	case text == "" || !doublestar.ValidatePattern(text):
		c.add(diag.Errorf(t.Pos, "bad_glob", "%q is not a glob", t).WithHint(`write one such as src/**/*.go; close each [ and {, or put \ before it`))
	case strings.HasPrefix(text, "!"):
		c.add(diag.Errorf(t.Pos, "bad_glob", "a glob cannot be negated with !").WithHint("list what may change under writes, and its exceptions under protect"))
	}
}
