package step

import (
	"fmt"
	"regexp"
	"strings"

	"rein/internal/blob"
	"rein/internal/engine"
	"rein/internal/shell"
)

const whereaboutsOpening = "\nIts files are in the worktree "

// restartCount ends the name of a step's second worktree, and of each after it.
var restartCount = regexp.MustCompile(`#\d+$`)

// addWhereabouts tells a person where a failed step's files are: a resume goes on from
// those, so putting the work folder right changes nothing.
func (j *job) addWhereabouts(why *engine.Failure) {
	if j.folders.worktree == "" || j.Roaming || j.launch.Phase == engine.PhaseMerge || why.Cause == engine.CauseRefused {
		return
	}
	if why.Findings.Len() == 0 {
		why.Findings = blob.Ref{Text: why.Message}
	}
	chain := j.chain()
	owner := restartCount.ReplaceAllString(chain[len(chain)-1], "")
	why.Message += j.Secrets.String(fmt.Sprintf("%s%s, where a resume carries on; `rein resume %s --from %s` starts afresh in a new one.",
		whereaboutsOpening, j.folders.worktree, shell.Quote(j.RunID), shell.Quote(owner)))
}

// withoutWhereabouts is a failure's message as an agent or a later step gets it.
func withoutWhereabouts(message string) string {
	if at := strings.LastIndex(message, whereaboutsOpening); at >= 0 {
		return message[:at]
	}
	return message
}
