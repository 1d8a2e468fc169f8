//go:build unix

package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"
)

// chore is work that has no peer to be compared with.
type chore struct {
	name    string
	prepare func(rein, dir string) func() sample
}

var chores = []chore{
	{"one agent step on the fake provider", oneFakeStep},
	{"resuming a 10,000-step run, to its next step", resumeLongRun},
	{"`rein runs` with 100,000 runs, all of this week", listManyRuns},
}

func oneFakeStep(rein, dir string) func() sample {
	write(dir, "project/flow.yaml", "steps: [{ask: Hello.}]")
	timed(dir, 0, "git", "init", "project")
	run := func() sample {
		return timed(dir, 0, rein, "run", "project", "--workdir", "project", "--provider", "fake")
	}
	run()
	return func() sample { return inTurns(*rounds, run)[0] }
}

// resumeLongRun has a last step that always fails, so that the run can be resumed again and again.
func resumeLongRun(rein, dir string) func() sample {
	write(dir, "flows/f/flow.yaml", shape{"chain", 10_000}.flow()+"  - {run: ': > began; exit 1'}\n")
	timed(dir, 2, rein, "run", "f")
	return func() sample {
		began := time.Now()
		s := timed(dir, 2, rein, "resume")
		s.wall = must(os.Stat(filepath.Join(dir, "began"))).ModTime().Sub(began)
		return s
	}
}

// listManyRuns copies one real run's summary, and tallies the copies as the journal would.
func listManyRuns(rein, dir string) func() sample {
	write(dir, "flows/f/flow.yaml", shape{"chain", 1}.flow())
	timed(dir, 0, rein, "run", "f")
	db := must(sql.Open("sqlite", filepath.Join(dir, "state", "rein.db")))
	defer db.Close()
	must(db.Exec(`
		WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 99999)
		INSERT INTO runs (id, flow, fake, remote, started, updated, status, cause, usd, options)
		SELECT id || n, flow || (n % 20), 0, 0, started - n * 6000, updated - n * 6000,
			iif(n % 7, 'ok', 'failed'), iif(n % 7, '', 'gate failed'), n * 1000000, options FROM copies, (SELECT * FROM runs LIMIT 1);
		DELETE FROM tallies;
		INSERT INTO tallies SELECT started / 3600000, flow, status, cause, fake, count(*), sum(updated - started), sum(usd), 0, 0
		FROM runs GROUP BY 1, 2, 3, 4, 5`))
	return func() sample { return timed(dir, 0, rein, "runs") }
}
