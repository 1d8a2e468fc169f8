package step

import (
	"cmp"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/provider"
	"rein/internal/step/fail"
	"rein/internal/step/gate"
)

// noteVerdict is set once the step's answer has been read as a verdict of ok.
const noteVerdict = "verdict"

// readVerdict takes the verdict off the step's text.
func (j *job) readVerdict() error {
	const longestOpening, longestReview = 4096, 1 << 20
	answer, asked, longest := j.result.Output.Text, j.step.Agent.Verdict && j.notes[noteVerdict] == "", int64(longestOpening)
	if asked {
		longest = longestReview
	}
	head, err := j.Blobs.Head(answer, longest)
	if err != nil {
		return err
	}
	verdict, rest := gate.ReadVerdict(head)
	first := true
	if asked {
		verdict, rest, first = gate.FindVerdict(head)
	}
	switch {
	case verdict == gate.OK || verdict == gate.Redo:
	case asked:
		why := fail.With(protocol.CauseGate, "the answer must begin with the line `VERDICT: ok` or `VERDICT: redo`, and give no other verdict")
		why.Own, why.Unclear = true, true
		return why
	default:
		return nil
	}
	// Findings and fields may come before the verdict.
	if !first && (verdict == gate.Redo || len(j.step.Output) > 0 && strings.Contains(head[:rest], `{"`)) {
		rest = 0
	}
	body, err := j.Blobs.After(answer, int64(rest))
	if err != nil {
		return err
	}
	j.result.Output.Text, j.result.Output.Judged = body, j.reviewedTree()
	if verdict == gate.Redo {
		return j.sendBack(body)
	}
	j.notes[noteVerdict] = "ok"
	return j.passOn(head[rest:])
}

// passOn decides whether the words after an ok, which are the step's text so far, take the place of the work.
func (j *job) passOn(words string) (err error) {
	agent, blank := j.step.Agent, isBlank(j.result.Output.Text)
	correction := gate.FindCorrection(words)
	switch {
	case len(j.step.Output) > 0:
		if blank { // the work's own JSON must not be taken for the review's
			j.result.Output.Text = protocol.Ref{Text: "{}"}
		}
	case blank:
		j.passReviewedTextOn()
	case j.step.IsReport() || len(j.launch.Input) == 0:
	case correction >= 0 && !gate.OnlyApproves(words[correction:]):
		j.result.Output.Text, err = j.Blobs.After(j.result.Output.Text, int64(correction))
	case agent.Remarks || correction >= 0 || gate.OnlyApproves(words) || gate.AreRemarks(words):
		j.remark("it passed the work on as it is, and said: %s", provider.Excerpt(words))
		j.passReviewedTextOn()
	}
	return err
}

// reviewedTree is the tree that a verdict is about.
func (j *job) reviewedTree() string {
	if j.copy != nil {
		return j.copy.work
	}
	return cmp.Or(j.result.Began, j.result.After, j.result.Output.Judged)
}

func (j *job) sendBack(findings protocol.Ref) error {
	// Beside a redo, fields are owed only if they say where the work goes.
	if err := j.readFields(); err != nil && j.step.RedoReadsOwnFields() {
		return err
	}
	if j.step.Redo == nil {
		j.remark("it said redo, and no earlier step of its flow can take the work back")
	}
	j.passReviewedTextOn()
	why := fail.With(protocol.CauseRedo, "it sent the work back")
	why.Findings = findings
	return why
}

func (j *job) passReviewedTextOn() {
	if len(j.launch.Input) > 0 {
		j.result.Output.Text = j.launch.Input[0].Output.Text
	}
}

func isBlank(text protocol.Ref) bool { return text.Hash == "" && strings.TrimSpace(text.Text) == "" }
