package gate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"rein/internal/suite"
	"rein/internal/sys/paths"
)

// cases gives the status of each test by its full name.
type cases map[string]suite.Status

// readJUnit gives nil if no report was written.
func readJUnit(path string) (cases, error) {
	if !paths.Exists(path) {
		return nil, nil
	}
	tests, err := suite.ReadJUnit(path)
	if unreadable, ok := errors.AsType[*suite.ReportError](err); ok {
		return nil, fmt.Errorf("{results} is not a JUnit report: %w", unreadable.Err)
	}
	results := cases{}
	for _, test := range tests {
		results[test.Name] = test.Status
	}
	return results, err
}

func (c cases) anyFailed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c)), suite.Status.IsFailure)
}
