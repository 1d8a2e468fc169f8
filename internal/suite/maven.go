package suite

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// readMaven reads Surefire's and Failsafe's reports, and returns the other files.
func (c *collector) readMaven(written []string, stdout *spool) (others []string, err error) {
	if !c.scan.hasMaven {
		return written, nil
	}
	log, err := parseMavenLog(stdout.reader())
	if err != nil {
		return nil, &ReportError{"the command's output", err}
	}
	first := len(c.Tests)
	for _, path := range written {
		folder := filepath.Base(filepath.Dir(path))
		switch {
		case !strings.Contains(path, "surefire-reports") && !strings.Contains(path, "failsafe-reports"):
			others = append(others, path)
		case strings.HasSuffix(folder, "-reports") && strings.HasPrefix(filepath.Base(path), "TEST-"):
			if err := c.readSurefire(path, log.exitedZero); err != nil {
				return nil, &ReportError{c.relative(path), err}
			}
		}
	}
	c.addMavenErrors(log, slices.ContainsFunc(c.Tests[first:], Test.broken))
	return others, nil
}

// readSurefire reads one report. A fork that exited 0 too soon may have written it, so then no pass is believed.
func (c *collector) readSurefire(path string, suspect bool) error {
	c.reported(Maven)
	module := filepath.Join(path, "..", "..", "..")
	sources := map[string]string{}
	return readReport(path, func(r io.Reader) error {
		return parseJUnit(r, func(found *junitCase) {
			if suspect && found.status == Passed {
				return
			}
			source, known := sources[found.class]
			if !known {
				source = c.relative(sourceOfClass(module, found.class))
				sources[found.class] = source
			}
			test := found.test()
			test.Runner, test.File = Maven, source
			c.add(test)
		})
	})
}

func sourceOfClass(module, class string) string {
	outer, _, _ := strings.Cut(class, "$")
	languages := [][2]string{{"java", ".java"}, {"kotlin", ".kt"}, {"scala", ".scala"}, {"groovy", ".groovy"}}
	for _, language := range languages {
		source := filepath.Join(module, "src", "test", language[0], strings.ReplaceAll(outer, ".", "/")+language[1])
		if paths.Exists(source) {
			return source
		}
	}
	return ""
}

func (c *collector) addMavenErrors(log *mavenLog, failureReported bool) {
	if log.tested || log.uncompiled != "" || log.crashed || log.failures {
		c.reported(Maven)
	}
	switch {
	case log.uncompiled != "":
		c.add(Test{Name: log.uncompiled, Status: Errored, Runner: Maven, Output: log.errors.String()})
	case log.failures && !failureReported && !log.crashed:
		c.add(Test{Name: string(Maven), Status: Errored, Runner: Maven, Output: log.errors.String()})
	}
	if log.crashed {
		c.addEarlyEnd(Maven, "", "", log.errors.String())
	}
}

// mavenLog is what only Maven's output tells. Tests can print the same, but nothing here makes one pass.
type mavenLog struct {
	tested     bool
	uncompiled string // the project that did not compile
	failures   bool
	crashed    bool
	exitedZero bool
	errors     excerpt
}

var (
	surefireHeading = plain.Pattern(`^\[INFO\] --- (maven-)?(surefire|failsafe)`)
	compileFailure  = plain.Pattern(
		`Failed to execute goal \S+:(?:compile|testCompile|test-compile) .*on project ([^:\s]+)`)
	forkFailure = plain.Pattern(
		`The forked VM terminated|There was (a timeout|an error) in the fork|SurefireBooterForkException`)
)

func parseMavenLog(r io.Reader) (*mavenLog, error) {
	log := &mavenLog{}
	err := eachLine(r, func(line string) error {
		log.take(plain.WithoutColour(line))
		return nil
	})
	log.exitedZero = log.exitedZero && log.crashed
	return log, err
}

func (log *mavenLog) take(line string) {
	log.tested = log.tested || surefireHeading().MatchString(line)
	log.exitedZero = log.exitedZero || strings.HasSuffix(line, "Process Exit Code: 0")
	message, isError := strings.CutPrefix(line, "[ERROR] ")
	if !isError {
		return
	}
	if !strings.HasPrefix(message, "\tat ") {
		log.errors.add(message + "\n")
	}
	log.failures = log.failures || strings.Contains(message, "There are test failures")
	log.crashed = log.crashed || forkFailure().MatchString(message)
	match := compileFailure().FindStringSubmatch(message)
	if match != nil {
		log.uncompiled = match[1]
	}
}
