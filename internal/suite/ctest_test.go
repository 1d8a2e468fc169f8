package suite

import (
	"testing"

	"rein/internal/testkit"
)

func TestCTest(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "ctest")
	project := files{"CMakeLists.txt": `cmake_minimum_required(VERSION 3.21)
		project(p NONE)
		option(P_BUILD_TESTS "Build the tests" OFF)
		find_program(PYTHON python3)
		if(P_BUILD_TESTS AND NOT PYTHON MATCHES rein-suite-)
			enable_testing()
			add_test(NAME bad COMMAND sh -c "echo got 1, want 2; exit 1")
			add_test(NAME good COMMAND sh -c "! env | grep rein-suite-")
			add_test(NAME absent COMMAND no-such-program)
			add_test(NAME skipped COMMAND sh -c "exit 77")
			add_test(NAME disabled COMMAND true)
			set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)
			set_tests_properties(disabled PROPERTIES DISABLED ON)
		endif()
	`}
	want := []string{"failed bad", "passed good", "errored absent", "skipped skipped", "skipped disabled"}
	names := []string{"bad", "good", "absent", "skipped", "disabled"}
	runScenarios(t, CTest, []scenario{
		{
			name: "every kind of result", files: project, want: want, whole: names,
			outputs: map[string]string{"bad": "got 1, want 2", "absent": "Unable to find executable"},
		},
		{
			name: "the project's own report, and a later stage", files: project, want: want, whole: names, exit: 7,
			command: "cmake -B out -DP_BUILD_TESTS=ON" +
				" && ctest --test-dir out --stop-on-failure --output-junit own.xml && test -s out/own.xml && exit 7",
		},
	})
}
