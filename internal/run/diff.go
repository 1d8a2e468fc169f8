package run

import (
	"context"
	"errors"
	"io"
	"sync"

	"rein/internal/git/repo"
	"rein/internal/journal"
	"rein/internal/journal/blob"
	"rein/internal/text/patch"
)

// differ compares a run's trees. They hold its files as they were, so the secrets
// are taken out as a diff is written.
type differ struct {
	trees *repo.Folder
	texts func() (*blob.Store, error)
}

func (d differ) Diff(ctx context.Context, from, to string, w io.Writer) error {
	texts, err := d.texts()
	if err != nil {
		return err
	}
	clean := texts.Secrets.Writer(w)
	err = d.trees.Diff(ctx, from, to, clean)
	return errors.Join(err, clean.Close())
}

// differOf reads the run's settings only once a diff is asked for.
func (svc *Service) differOf(head journal.Summary, trees *repo.Folder) differ {
	return differ{trees, sync.OnceValues(func() (*blob.Store, error) { return svc.textsOf(head) })}
}

// longestDiff bounds a diff inside a report. Diff writes any.
const longestDiff = 1 << 20

func bounded(write func(io.Writer) error) string {
	text, err := patch.Abridge(longestDiff, write)
	if err != nil {
		return text + "[the diff cannot be shown: " + err.Error() + "]\n"
	}
	return text
}
