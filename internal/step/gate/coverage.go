package gate

import (
	"bufio"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rein/internal/flow"
	"rein/internal/sys/paths"
)

func coverage(_ context.Context, g flow.Gate, s *Subject) (passing, error) {
	name, floor := cmp.Or(g.Report, "coverage.xml"), cmp.Or(g.Floor, "overall")
	if floor == "critical" && len(g.Paths) == 0 {
		return passing{}, errors.New("the critical floor needs paths: the globs of the files that it is for")
	}
	needed, err := coverageFloor(s.Dir, floor)
	if err != nil {
		return passing{}, err
	}
	report, err := readCobertura(paths.From(s.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return passing{}, failf("there is no coverage report at %s; run the tests with coverage first", name)
	} else if err != nil {
		return passing{}, failf("%s is not a Cobertura report: %v", name, err)
	}
	percent, err := report.percent(s.Dir, g.Paths)
	if err != nil {
		return passing{}, err
	}
	const slack = 1e-9 // 0.57 * 100 is a hair under 57
	note := fmt.Sprintf("line coverage is %.1f%%, and the %s floor is %.4g%%", math.Floor(10*percent+slack)/10, floor, needed)
	if percent+slack < needed {
		return passing{}, failure(note)
	}
	return passing{note: note}, nil
}

func coverageFloor(dir, floor string) (percent float64, err error) {
	setting, path, err := projectSetting(dir, "coverage", floor)
	if err != nil {
		return 0, err
	}
	number, marked := strings.CutSuffix(setting.Value, "%")
	percent, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || math.IsNaN(percent) || percent < 0 || percent > 100 {
		return 0, fmt.Errorf("%s:%d: coverage.%s must be a percentage from 0 to 100", path, setting.Line, floor)
	}
	if percent < 1 && !marked {
		percent *= 100 // nobody means 0.8 as a floor of 0.8%
	}
	return percent, nil
}

type cobertura struct {
	XMLName xml.Name `xml:"coverage"`
	Rate    *float64 `xml:"line-rate,attr"`
	Sources []string `xml:"sources>source"`
	Classes []struct {
		File  string `xml:"filename,attr"`
		Lines []struct {
			Number int     `xml:"number,attr"`
			Hits   float64 `xml:"hits,attr"`
		} `xml:"lines>line"`
	} `xml:"packages>package>classes>class"`
}

func readCobertura(path string) (*cobertura, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report := &cobertura{}
	return report, xmlDecoder(file).Decode(report)
}

// xmlDecoder goes by a byte order mark, and not by what a file says of its encoding.
func xmlDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

// percent measures the files that match a glob, or with no globs, all of them.
func (c *cobertura) percent(dir string, globs []string) (float64, error) {
	type line struct {
		file   string
		number int
	}
	hit := map[line]bool{} // several classes may list one line
	for _, class := range c.Classes {
		if len(globs) == 0 || c.matches(dir, class.File, globs) {
			for _, l := range class.Lines {
				at := line{class.File, l.Number}
				hit[at] = hit[at] || l.Hits > 0
			}
		}
	}
	covered := 0
	for _, ran := range hit {
		if ran {
			covered++
		}
	}
	switch {
	case len(hit) > 0:
		return 100 * float64(covered) / float64(len(hit)), nil
	case len(globs) > 0:
		return 0, failf("the coverage report has no lines of %s", strings.Join(globs, ", "))
	case c.Rate != nil && len(c.Classes) == 0 && *c.Rate <= 1:
		return 100 * *c.Rate, nil
	default:
		return 0, failf("the coverage report measures no lines")
	}
}

// matches tries a file by its name in the report, and by its path from dir.
func (c *cobertura) matches(dir, file string, globs []string) bool {
	names := []string{file}
	for _, source := range append([]string{"."}, c.Sources...) {
		if name, err := filepath.Rel(dir, paths.From(paths.From(dir, strings.TrimSpace(source)), file)); err == nil {
			names = append(names, name)
		}
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			name = strings.ReplaceAll(name, `\`, "/")
			return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/")+"/**", name)
		})
	})
}
