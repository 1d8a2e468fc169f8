package suite

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

func (c *collector) readCTest(dir string) error {
	c.reported(CTest)
	err := readReport(filepath.Join(dir, "junit.xml"), func(r io.Reader) error {
		return parseJUnit(r, func(found *junitCase) {
			test := found.test()
			// CTest writes as skipped both a test that asked for it and one that it could not start.
			if found.state == "notrun" && !strings.HasPrefix(found.message, "SKIP_") {
				test.Status, test.Output = Errored, found.output()
			}
			test.Name, test.Runner, test.WholeProgram = cmp.Or(found.name, test.Name), CTest, true
			c.add(test)
		})
	})
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if readNote(dir, "status") != "0" {
		c.addEarlyEnd(CTest, "", "", "")
	}
	return nil
}
