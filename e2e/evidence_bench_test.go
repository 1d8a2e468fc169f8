package e2e

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"rein/internal/testkit"
)

// BenchmarkAroundASuite runs fix-with-test on a project of 2,000 files and 5,000 installed ones, whose suite takes
// 10 s. All of the run's time but the suite's own four runs is rein's, and is reported as a share of theirs.
func BenchmarkAroundASuite(b *testing.B) {
	const suiteRuns = 4
	files := map[string]string{
		".gitignore": "node_modules\n", "package.json": `{"scripts": {"test": "node --test test/*.js"}}`,
		"calc.js": "exports.add = (a, b) => a - b\n", "test/slow.js": "require('node:test')('waits', () => new Promise(end => setTimeout(end, 10_000)))\n",
	}
	for i := range 2000 {
		files[fmt.Sprintf("src/%d/%d.js", i%50, i)] = fmt.Sprintf("exports.n = %d\n", i)
	}
	for i := range 5000 {
		files[fmt.Sprintf("node_modules/p%d/%d.js", i%200, i)] = fmt.Sprintf("exports.n = %d\n", i)
	}
	var own, bare time.Duration
	for b.Loop() {
		p := newProject(b, files).with(testkit.Toolchains(b)).inGit()
		began := time.Now()
		suite := exec.Command("sh", "-c", "npm test")
		suite.Dir, suite.Env = p.dir, p.env
		if err := suite.Run(); err != nil {
			b.Fatal(err)
		}
		once := time.Since(began)
		began = time.Now()
		p.fix(0, writes("test/add.js", addTest), writes("calc.js", addPatch), "VERDICT: ok")
		own, bare = own+time.Since(began)-suiteRuns*once, bare+suiteRuns*once
	}
	b.ReportMetric(own.Seconds()/float64(b.N), "own-s/op")
	b.ReportMetric(100*own.Seconds()/bare.Seconds(), "%-of-suite")
}
