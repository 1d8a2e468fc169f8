package suite

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rein/internal/text/plain"
)

var errNotJUnit = errors.New("it is not JUnit XML, which opens with <testsuites> or <testsuite>")

// ReadJUnit reads a JUnit XML file, in the file's order. A test is named by its class, or else its
// suite, and its own name. An empty file has no tests. An error is a *ReportError, which wraps
// os.ErrNotExist for a missing file.
func ReadJUnit(path string) ([]Test, error) {
	var tests []Test
	err := readReport(path, func(r io.Reader) error {
		return parseJUnit(r, func(c *junitCase) { tests = append(tests, c.test()) })
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, &ReportError{path, err}
	}
	numberRepeats(tests)
	return tests, nil
}

// junitCase is a <testcase>.
type junitCase struct {
	suite, class, name, file string
	state                    string // the status attribute, which CTest and GoogleTest write
	status                   Status
	message                  string // that of its failure or skip
	details, printed         excerpt
}

func (c *junitCase) test() Test {
	test := Test{Name: joinName(cmp.Or(c.class, c.suite), c.name), Status: c.status, Runner: JUnit, File: c.file}
	if c.name != "" && c.class == c.name {
		test.Name = c.name
	}
	test.Name = cmp.Or(test.Name, "(unnamed)")
	if test.broken() {
		test.Output = shorten(plain.WithoutColour(c.output()))
	}
	return test
}

func (c *junitCase) output() string {
	details := strings.TrimSpace(c.details.String())
	if !strings.Contains(details, c.message) {
		details = c.message + "\n" + details
	}
	return strings.TrimSpace(details) + "\n" + strings.TrimSpace(c.printed.String())
}

// mark takes in a child element, and returns where its text belongs, if anywhere.
func (c *junitCase) mark(child xml.StartElement) *excerpt {
	switch child.Name.Local {
	case "failure", "error":
		c.status, c.message = Failed, attribute(child, "message")
		// An <error> is any unexpected exception. These are the ways to say that no test was reached.
		if c.name == "" || c.name == "initializationError" || c.message == "collection failure" {
			c.status = Errored
		}
		return &c.details
	case "skipped":
		if c.status == Passed || c.status == Skipped {
			c.status, c.message = Skipped, attribute(child, "message")
		}
	case "system-out", "system-err":
		return &c.printed
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// junitParser keeps only the open elements, so a report of any size takes little memory.
type junitParser struct {
	visit   func(*junitCase)
	suites  []string
	current *junitCase
	text    *excerpt
	count   int
}

// parseJUnit calls visit for each case. It returns io.EOF for a document with nothing in it.
func parseJUnit(r io.Reader, visit func(*junitCase)) error {
	decoder := newXMLDecoder(r)
	root, err := rootElement(decoder)
	if err != nil {
		return err
	}
	p := junitParser{visit: visit}
	p.open(root)
	for p.count <= MaxTests {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			p.open(token)
		case xml.EndElement:
			p.close(token.Name.Local)
		case xml.CharData:
			if p.text != nil {
				p.text.add(string(token))
			}
		}
	}
	return errTooManyTests
}

func rootElement(decoder *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return xml.StartElement{}, err
		} else if err != nil {
			return xml.StartElement{}, errNotJUnit
		}
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local != "testsuites" && token.Name.Local != "testsuite" {
				return token, errNotJUnit
			}
			return token, nil
		case xml.CharData:
			if strings.TrimSpace(string(token)) != "" {
				return xml.StartElement{}, errNotJUnit
			}
		}
	}
}

func (p *junitParser) open(element xml.StartElement) {
	switch {
	case p.current != nil:
		p.text = p.current.mark(element)
	case element.Name.Local == "testsuite":
		p.suites = append(p.suites, attribute(element, "name"))
	case element.Name.Local == "testcase":
		p.current = &junitCase{
			suite: joinName(p.suites...), class: attribute(element, "classname"), name: attribute(element, "name"),
			file: attribute(element, "file"), state: attribute(element, "status"), status: Passed,
		}
		if p.current.state == "notrun" || p.current.state == "disabled" {
			p.current.status = Skipped
		}
	case element.Name.Local == "error" || element.Name.Local == "failure": // of a whole suite
		whole := &junitCase{suite: joinName(p.suites...)}
		whole.mark(element)
		p.emit(whole)
	}
}

func (p *junitParser) close(name string) {
	p.text = nil
	switch {
	case name == "testcase" && p.current != nil:
		p.emit(p.current)
		p.current = nil
	case name == "testsuite" && p.current == nil && len(p.suites) > 0:
		p.suites = p.suites[:len(p.suites)-1]
	}
}

func (p *junitParser) emit(c *junitCase) {
	p.count++
	p.visit(c)
}

var declaresLatin = plain.Pattern(`(?i)^<\?xml[^>]*encoding=.(iso-8859-1|windows-1252|cp1252|latin)`)

// newXMLDecoder reads UTF-8, UTF-16 and Latin-1, and puts up with stray bytes from a test's output.
func newXMLDecoder(r io.Reader) *xml.Decoder {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(100)
	fallback := unicode.UTF8
	if declaresLatin().Match(head) {
		fallback = charmap.Windows1252
	}
	decoded := transform.NewReader(buffered, unicode.BOMOverride(fallback.NewDecoder()))
	decoder := xml.NewDecoder(controlBlanker{decoded})
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

// controlBlanker turns into spaces the control characters that XML forbids.
type controlBlanker struct{ io.Reader }

func (b controlBlanker) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	for i, char := range p[:n] {
		if char < ' ' && char != '\t' && char != '\n' && char != '\r' {
			p[i] = ' '
		}
	}
	return n, err
}
