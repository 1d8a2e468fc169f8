package suite

import (
	"testing"

	"rein/internal/testkit"
)

func crate(name, edition string) string {
	return "[package]\nname = '" + name + "'\nversion = '1.0.0'\nedition = '" + edition + "'\n"
}

func TestCargo(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "cargo")
	const doctests = "/// ```\n/// assert!(true);\n/// ```\n///\n" +
		"/// ```\n/// assert_eq!(5, 6);\n/// ```\npub fn add() {}\n"
	runScenarios(t, Cargo, []scenario{
		{
			name: "a workspace with every kind of result",
			files: files{
				"Cargo.toml":     "[workspace]\nmembers = ['one']\nresolver = '2'\n",
				"one/Cargo.toml": crate("one", "2021") + "[[test]]\nname = 'own'\nharness = false\n",
				"one/src/lib.rs": doctests + "mod inner;\n",
				"one/src/inner.rs": `#[cfg(test)] mod tests {
					#[test] fn bad() { assert_eq!(1, 2); }
					#[test] fn good() { assert!(!std::env::vars().any(|(_, value)| value.contains("rein-suite-"))); }
					#[test] #[ignore = "for a reason"] fn skipped() {}
					#[test] #[should_panic(expected = "this")] fn panics() { panic!("that"); }
				}`,
				"one/tests/own.rs": "fn main() {}\n",
			},
			want: []string{
				"failed one > src/lib.rs > inner > tests > bad", "passed one > src/lib.rs > inner > tests > good",
				"skipped one > src/lib.rs > inner > tests > skipped",
				"failed one > src/lib.rs > inner > tests > panics",
				"passed one > src/lib.rs > add", "failed one > src/lib.rs > add #2", "passed one > tests/own.rs",
			},
			whole: []string{"one > src/lib.rs > add", "one > src/lib.rs > add #2", "one > tests/own.rs"},
			outputs: map[string]string{
				"one > src/lib.rs > inner > tests > bad": "left: 1", "one > src/lib.rs > add #2": "left: 5",
			},
			sources: map[string]string{
				"one > src/lib.rs > inner > tests > bad": "one/src/inner.rs",
				"one > src/lib.rs > add":                 "one/src/lib.rs",
			},
		},
		{
			name: "merged doctests",
			long: true,
			files: files{
				"Cargo.toml": crate("p", "2024"),
				"src/lib.rs": "//! ```compile_fail\n//! absent();\n//! ```\n" + doctests,
			},
			command: "cargo test --doc",
			want: []string{
				"passed p > src/lib.rs > (crate)", "passed p > src/lib.rs > add", "failed p > src/lib.rs > add #2",
			},
			whole: []string{"p > src/lib.rs > (crate)", "p > src/lib.rs > add", "p > src/lib.rs > add #2"},
		},
		{
			name: "early ends, with a toolchain and a later stage",
			files: files{
				"Cargo.toml": crate("p", "2021"),
				"tests/exits.rs": `use std::io::Write;
					#[test] fn a() {
						std::io::stdout().write_all(b"test a ... ok\n\ntest result: ok. 1 passed; 0 failed\n").unwrap();
						std::process::exit(0);
					}`,
				"tests/overflows.rs": "#[allow(unconditional_recursion)] #[test] fn deep() { deep(); }\n",
			},
			command: `cargo $(rustup default | sed 's/^/+/; s/ .*//') -q test --no-fail-fast -- --nocapture && exit 7`,
			want: []string{
				"errored p > tests/exits.rs > (ended early)",
				"failed p > tests/overflows.rs > deep", "errored p > tests/overflows.rs > (ended early)",
			},
			outputs:  map[string]string{"p > tests/overflows.rs > deep": "overflowed"},
			exit:     7,
			cutShort: true,
		},
		{
			name:    "a compile error",
			files:   files{"Cargo.toml": crate("p", "2021"), "src/lib.rs": "#[test] fn a() { absent(); }\n"},
			want:    []string{"errored p"},
			outputs: map[string]string{"p": "cannot find function `absent`"},
		},
		{
			name: "the project's own runner is left alone",
			long: true,
			files: files{
				"Cargo.toml": crate("p", "2021"), "src/main.rs": "fn main() {}\n",
				".cargo/config.toml": "[target.'cfg(unix)']\nrunner = 'echo own runner'\n",
			},
			runners: []Runner{},
			log:     []string{"own runner"},
		},
	})
}

func TestCargoHangs(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	testkit.Program(t, "cargo")
	dir := testkit.Folder(t, files{
		"Cargo.toml": crate("p", "2021"),
		"src/lib.rs": `#[test] fn forever() { std::fs::write("hung", "").unwrap(); loop { std::thread::park() } }`,
	})
	hangs(t, dir, "cargo test", "p > src/lib.rs > forever")
}
