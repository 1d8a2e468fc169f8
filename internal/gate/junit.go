package gate

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// cases gives the result of each test by its full name.
type cases map[string]caseResult

type caseResult int

const (
	casePassed caseResult = iota + 1
	caseFailed
	caseSkipped
)

type junitSuite struct {
	Suites []junitSuite `xml:"testsuite"`
	Cases  []struct {
		Class   string    `xml:"classname,attr"`
		Name    string    `xml:"name,attr"`
		Failure *struct{} `xml:"failure"`
		Error   *struct{} `xml:"error"`
		Skipped *struct{} `xml:"skipped"`
	} `xml:"testcase"`
}

func readJUnit(path string) (cases, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	var top junitSuite
	if err := xmlDecoder(file).Decode(&top); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("{results} is not a JUnit report: %w", err)
	}
	results := cases{}
	top.addTo(results)
	return results, nil
}

func (suite junitSuite) addTo(results cases) {
	for _, inner := range suite.Suites {
		inner.addTo(results)
	}
	for _, c := range suite.Cases {
		switch name := c.Class + "::" + c.Name; {
		case c.Failure != nil || c.Error != nil || results[name] == caseFailed:
			results[name] = caseFailed
		case c.Skipped != nil:
			results[name] = caseSkipped
		default:
			results[name] = casePassed
		}
	}
}
