// Package suite finds a project's test suites, runs them, and gives each test's name
// and result from the runner's own report.
//
// A suite's command is run as the project wrote it. The runners that it starts, at any
// depth, are made to report through the environment alone.
package suite

import (
	"time"

	"rein/internal/sys/proc"
)

// Suite is one command that runs tests.
type Suite struct {
	Command string `json:"command"`       // a line for sh
	Dir     string `json:"dir,omitempty"` // slash-separated, from the work folder; empty is the work folder
	// Toolchain is set for a suite that was found by a language's own files. It is empty for
	// a task runner's target and for a command that the user named, which may run anything.
	Toolchain Toolchain `json:"toolchain,omitempty"`
	// Builds lists the folders of the packages that were found to need a build first. Command starts with those
	// builds, and Bare is the rest of it.
	Builds []string `json:"-"`
	Bare   string   `json:"-"`
}

// String is the suite as a person would type it in the work folder.
func (s Suite) String() string {
	if s.Dir == "" {
		return s.Command
	}
	return "(cd " + proc.Quote(s.Dir) + " && " + s.Command + ")"
}

// Toolchain is a language's family of runners.
type Toolchain string

// The toolchains whose suites are found.
const (
	Go     Toolchain = "go"
	Python Toolchain = "python"
	Node   Toolchain = "node"
	Rust   Toolchain = "rust"
	Java   Toolchain = "java"
	CMake  Toolchain = "cmake"
)

// Result is one run of a suite.
type Result struct {
	// Exit is the command's exit code. Where rein can, a runner that has reported its
	// failures exits 0, so that the command's later stages run and this code speaks of them.
	Exit int `json:"exit"`
	// Runners lists those that reported, even if they ran no test. With none, the suite
	// can be judged only by Exit.
	Runners []Runner `json:"runners,omitempty"`
	Tests   []Test   `json:"tests,omitempty"` // with unique names
	// CutShort is set if a test process ended before its runner had finished, as after
	// a panic. The tests that it never reached are absent.
	CutShort bool          `json:"cut_short,omitempty"`
	Log      string        `json:"log,omitempty"` // the end of what the command printed
	Duration time.Duration `json:"duration"`
}

// Runner is a program, or a format, that reports tests.
type Runner string

// The runners whose reports are read.
const (
	GoTest   Runner = "go test"
	Pytest   Runner = "pytest"
	Unittest Runner = "unittest"
	NodeTest Runner = "node:test"
	Vitest   Runner = "vitest"
	Jest     Runner = "jest"
	Mocha    Runner = "mocha"
	Cargo    Runner = "cargo test"
	Maven    Runner = "maven"
	CTest    Runner = "ctest"
	JUnit    Runner = "JUnit XML"
	TAP      Runner = "TAP"
)

// Toolchain is the family that the runner belongs to. A format belongs to none.
func (r Runner) Toolchain() Toolchain {
	switch r {
	case GoTest:
		return Go
	case Pytest, Unittest:
		return Python
	case NodeTest, Vitest, Jest, Mocha:
		return Node
	case Cargo:
		return Rust
	case Maven:
		return Java
	case CTest:
		return CMake
	default:
		return ""
	}
}

// Test is one test's result, or a file or package that could not be tested.
type Test struct {
	// Name is the same in every copy of the project: it holds no absolute path, line
	// number or hash. Its parts go from the outside in, with NameSeparator between them.
	Name   string `json:"name"`
	Status Status `json:"status"`
	Runner Runner `json:"runner"`
	// File is where the test is written, slash-separated and from the work folder, if the
	// runner says. For Go it is the package's folder, which may be ".".
	File string `json:"file,omitempty"`
	// Order is the test's place in its TAP stream.
	Order int `json:"order,omitempty"`
	// WholeProgram marks a test that is a program, and passes by exiting 0.
	WholeProgram bool `json:"whole_program,omitempty"`
	// Crashed marks the entry of a process that had loaded, and died in a test that its runner does not name.
	Crashed bool   `json:"crashed,omitempty"`
	Output  string `json:"output,omitempty"` // its own, if it failed or errored
}

// NameSeparator stands between the parts of a test's name.
const NameSeparator = " > "

// Status is how a test came out.
type Status string

// A Failed test ran and failed. Errored stands for a file or package that did not build
// or load, or whose process died outside any test, so it shows nothing about the code's behaviour.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	Errored Status = "errored"
)

// IsFailure reports whether a test failed or errored.
func (s Status) IsFailure() bool { return s == Failed || s == Errored }
