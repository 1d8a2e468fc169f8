package step

import (
	"context"
	"errors"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/step/mediastep"
	"rein/internal/step/values"
)

func (j *job) mediaDir() string { return mediastep.Dir(j.Dir) }

func (j *job) makeMedia(ctx context.Context) error {
	folder, err := j.folder(ctx)
	if err != nil {
		return err
	}
	j.result.Output, err = mediastep.Do(ctx, mediastep.Launch{
		Path: j.launch.Path, Pass: j.launch.Pass, Step: j.step, Drivers: j.Media, Blobs: j.Blobs, Values: j.values, Detail: &j.detail,
		RunDir: j.Dir, WorkDir: folder.Dir, InWorktree: len(j.chain()) > 0, Env: slices.Concat(j.Env, j.whereabouts()), Mark: j.mark(),
		Notes: j.notes, Note: j.note, Prompt: j.mediaPrompt, Remark: j.remark, Pay: j.paying, Target: j.target,
		Prompted: func(text string) { j.Watcher.Prompted(j.launch, text) },
	})
	return err
}

func (j *job) mediaPrompt() (protocol.Ref, error) {
	text, err := j.values.To(values.ForPerson).Render(j.step.Media.Ask)
	if j.step.Media.Ask.Empty() {
		var input protocol.Ref
		if input, err = j.input(); err == nil {
			text, err = j.Blobs.Read(input)
		}
	}
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = errors.New("its prompt is empty; give the step an ask, or put it after a step that has text")
	}
	if err != nil {
		return protocol.Ref{}, err
	}
	return j.store(text)
}
