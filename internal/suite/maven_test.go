package suite

import (
	"testing"

	"rein/internal/testkit"
)

func TestMaven(t *testing.T) {
	t.Parallel()
	pom := testkit.MavenProject(t)
	const source = "src/test/java/example/ATest.java"
	project := func(body string) files {
		const header = "package example;\nimport org.junit.jupiter.api.*;\nclass ATest {\n"
		return files{"pom.xml": pom, source: header + body + "\n}\n"}
	}
	runScenarios(t, Maven, []scenario{
		{
			name: "every kind of result, and a later stage",
			files: with(project(`
				@Test void bad() { Assertions.assertEquals(1, 2); }
				@Test void raises() { throw new IllegalStateException("state"); }
				@Test void good() {}
				@Test @Disabled void skipped() {}`),
				files{"target/surefire-reports/TEST-Old.xml": `<testsuite><testcase name="stale"/></testsuite>`}),
			command: "mvn -B test && exit 7",
			want: []string{
				"failed example.ATest > bad", "failed example.ATest > raises",
				"passed example.ATest > good", "skipped example.ATest > skipped",
			},
			outputs: map[string]string{"example.ATest > bad": "expected: <1> but was: <2>"},
			sources: map[string]string{"example.ATest > good": source},
			exit:    7,
		},
		{
			name: "an early exit after a forged report",
			files: project(`@Test void a() throws Exception {
				var folder = java.nio.file.Files.createDirectories(java.nio.file.Path.of("target/surefire-reports"));
				java.nio.file.Files.writeString(folder.resolve("TEST-example.ATest.xml"),
					"<testsuite><testcase classname='example.ATest' name='a'/></testsuite>");
				System.out.println("[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0");
				Runtime.getRuntime().halt(0);
			}`),
			want:     []string{"errored maven > (ended early)"},
			cutShort: true,
			exit:     1,
		},
		{
			name:    "a compile error",
			long:    true,
			files:   project("@Test void a() { absent(); }"),
			want:    []string{"errored sample"},
			outputs: map[string]string{"sample": "cannot find symbol"},
			exit:    1,
		},
	})
}
