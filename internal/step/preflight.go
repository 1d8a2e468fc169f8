package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/step/fail"
	"rein/internal/step/risk"
)

const (
	// notePreflight marks work that is done, and parked because of what it touched.
	notePreflight = "preflight"
	// noteRisky lists the files that a person was asked about. Their yes covers no others.
	noteRisky = "risky"
	// unranked stands among those files if the person was asked about going on with no ranking.
	unranked = "/"
)

// errNoHistory says that git shows no file to be risky. A server that ranks nothing has failed instead.
var errNoHistory = errors.New("no file was ranked")

// ranking is asked for once in each process, whatever the answer.
func (j *job) ranking(ctx context.Context) (risk.Ranking, error) {
	server := j.values.Flow.Context
	rank, _ := j.rankings.LoadOrStore(server, sync.OnceValues(func() (risk.Ranking, error) {
		folder, err := j.folders.Open(ctx, nil)
		if err != nil {
			return nil, err
		}
		ranking, err := j.Rank(ctx, server, folder.Dir)
		if err == nil && ranking == nil {
			err = errNoHistory
		}
		return ranking, err
	}))
	return rank.(func() (risk.Ranking, error))()
}

// preflightPlan looks at what the step is about to be asked, before any edit is made.
func (j *job) preflightPlan(ctx context.Context) (stop bool, err error) {
	if j.step.Agent.Preflight == nil {
		return false, nil
	}
	delete(j.notes, notePreflight) // that work was not allowed, and is to be done again
	if !j.launch.Waived {
		delete(j.notes, noteRisky)
	}
	ranking, err := j.ranking(ctx)
	if errors.Is(err, errNoHistory) || err != nil && (ctx.Err() != nil || j.notes[noteRisky] == unranked) {
		j.remark("preflight is unchecked: %v", err)
		return false, ctx.Err()
	} else if err != nil {
		j.notes[noteRisky] = unranked
		err = j.object("its files are unchecked: " + err.Error())
		return j.result.Ending != protocol.EndDone, err
	}
	plan, err := j.material().Plan()
	if err != nil {
		return false, err
	}
	err = j.react(ranking.Hot(plan, j.step.Agent.Preflight.Threshold), "its plan names")
	return j.result.Ending != protocol.EndDone, err
}

// preflightWork looks at what the step did, for the files that no plan named.
func (j *job) preflightWork(ctx context.Context) error {
	preflight := j.step.Agent.Preflight
	if preflight == nil {
		return nil
	}
	ranking, _ := j.ranking(ctx) // preflightPlan has reported a missing one
	answer, err := j.Blobs.Read(j.result.Output.Text)
	if err != nil {
		return err
	}
	hot := ranking.Hot(answer+"\n"+strings.Join(j.detail.Changed, "\n"), preflight.Threshold)
	for _, path := range j.detail.Changed { // Makefile, or a path with a space, does not look like one in a text
		score, ranked := ranking[path]
		if finding := (risk.Finding{Path: path, Score: score}); ranked && score >= preflight.Threshold && !slices.Contains(hot, finding) {
			hot = append(hot, finding)
		}
	}
	err = j.react(hot, "its work touches")
	if j.result.Ending == protocol.EndWaiting {
		j.notes[notePreflight] = "done"
	}
	return err
}

// react objects to the risky files that are news.
func (j *job) react(findings []risk.Finding, lead string) error {
	known := strings.Split(j.notes[noteRisky], "\n")
	var hot []string
	for _, finding := range findings {
		if !slices.Contains(known, finding.Path) {
			hot, known = append(hot, fmt.Sprintf("%s (%.2f)", finding.Path, finding.Score)), append(known, finding.Path)
		}
	}
	if len(hot) == 0 {
		return nil
	}
	j.notes[noteRisky] = strings.Join(known, "\n")
	return j.object(fmt.Sprintf("%s risky files: %s", lead, some(hot)))
}

// object fails the step, parks it or adds a note, by its mode.
func (j *job) object(message string) error {
	switch j.step.Agent.Preflight.Mode {
	case "refuse":
		return fail.With(protocol.CausePreflight, "%s", message)
	case "park":
		j.await(protocol.Wait{For: protocol.CausePreflight, Question: fmt.Sprintf("Step %s: %s. Go on?", j.launch.Path, message)})
	default:
		j.remark("preflight: %s", message)
	}
	return nil
}
