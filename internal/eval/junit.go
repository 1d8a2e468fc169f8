package eval

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	File    string      `xml:"file,attr"`
	Time    float64     `xml:"time,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(test junitCase) {
	if c.Tests++; test.Failure != nil {
		c.Failures++
	} else if test.Error != nil {
		c.Errors++
	}
}

// JUnit writes the report as JUnit XML, with a suite for each flow.
func (r *Report) JUnit(w io.Writer) error {
	all := struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Time   float64      `xml:"time,attr"`
		Suites []junitSuite `xml:"testsuite"`
	}{Time: r.Seconds}
	for _, result := range r.Cases {
		if len(all.Suites) == 0 || all.Suites[len(all.Suites)-1].Name != result.Flow {
			all.Suites = append(all.Suites, junitSuite{Name: result.Flow})
		}
		suite, test := &all.Suites[len(all.Suites)-1], junitCase{Class: result.Flow, Name: result.Name, File: result.File, Time: result.Seconds}
		text := result.Explanation()
		first, _, _ := strings.Cut(text, "\n")
		if fault := (&junitFault{Message: first, Type: string(result.Verdict), Text: text}); result.Error != "" {
			test.Error = fault
		} else if !result.OK() {
			test.Failure = fault
		}
		suite.Cases = append(suite.Cases, test)
		suite.add(test)
		all.add(test)
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}
