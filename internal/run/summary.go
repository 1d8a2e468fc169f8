package run

import (
	"context"

	"rein/internal/git/repo"
	"rein/internal/run/change"
	"rein/internal/run/record"
	"rein/internal/run/summary"
)

// Summary says what a run has achieved, whether or not it is running.
func (svc *Service) Summary(ctx context.Context, run string) (*summary.Summary, error) {
	source, err := svc.sourceOf(run)
	if err != nil {
		return nil, err
	}
	return summary.Of(ctx, source)
}

// Changed is what a run, or one of its jobs, has changed.
type Changed struct {
	*change.Change
	Run, Job string
}

// Changed works out a part of a run's work. The part's job is named as record.FindJob takes it.
func (svc *Service) Changed(ctx context.Context, run string, part change.Part) (*Changed, error) {
	source, err := svc.sourceOf(run)
	if err == nil && part.Job != "" {
		part.Job, err = record.FindJob(source.Run, source.Blobs, part.Job)
	}
	if err != nil {
		return nil, err
	}
	c, err := changesOf(source).Of(ctx, part)
	return &Changed{Change: c, Run: source.About.ID, Job: part.Job}, err
}

// ChangedBy is Changed for the step with a path, which need not be a job. With no path it is all of the run's work.
func (svc *Service) ChangedBy(ctx context.Context, run, path string, since int) (*change.Change, error) {
	source, err := svc.sourceOf(run)
	if err == nil && path != "" {
		_, err = pathOf(source.Run, path)
	}
	if err != nil {
		return nil, err
	}
	return changesOf(source).Of(ctx, change.Part{Job: path, Since: since})
}

// ForeseeRedo lists the files that a resume from a step would put back.
func (svc *Service) ForeseeRedo(ctx context.Context, run, from string) (*change.Redo, error) {
	source, err := svc.sourceOf(run)
	if err != nil {
		return nil, err
	}
	return changesOf(source).Redo(ctx, from)
}

func changesOf(source summary.Source) *change.Reader {
	return change.NewReader(source.Run, source.About, source.Trees, source.Blobs.Secrets)
}

// Jobs lists a run's jobs.
func (svc *Service) Jobs(run string) ([]record.Job, error) {
	head, state, err := svc.read(run)
	if err != nil {
		return nil, err
	}
	return record.JobsOf(state, record.Blobs(svc.store.Dir(head.ID)))
}

func (svc *Service) sourceOf(run string) (source summary.Source, err error) {
	head, state, err := svc.read(run)
	if err != nil {
		return source, err
	}
	options, err := OptionsOf(head)
	if err != nil {
		return source, err
	}
	source = summary.Source{Run: state, About: options.about(svc.store, head)}
	if source.Trees, err = repo.Open(svc.Home, svc.Home); err != nil {
		return source, err
	}
	source.Blobs, err = svc.textsOf(head)
	return source, err
}
