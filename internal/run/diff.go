package run

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"rein/internal/git/repo"
	"rein/internal/text/patch"
	"rein/internal/text/secret"
)

// differ compares a run's trees. They hold its files as they were, so the secrets
// are taken out as a diff is written.
type differ struct {
	trees   *repo.Folder
	secrets func() *secret.Redactor
}

func (d differ) Diff(ctx context.Context, from, to string, w io.Writer) error {
	clean := d.secrets().Writer(w)
	err := d.trees.Diff(ctx, from, to, clean)
	return errors.Join(err, clean.Close())
}

// differOf reads the run's settings only once a diff is asked for.
func (svc *Service) differOf(l Options, trees *repo.Folder) differ {
	return differ{trees, sync.OnceValue(func() *secret.Redactor { return svc.secretsOf(l) })}
}

// secretsOf is the redactor of a stored run, from its settings as they are now.
func (svc *Service) secretsOf(l Options) *secret.Redactor {
	s := Prepared{Options: l}
	// Settings with a mistake in them still hold all that could be read.
	s.Settings, _ = svc.SettingsOf(l)
	s.Media = s.mediaRegistry()
	return s.secrets()
}

func (s *Prepared) secrets() *secret.Redactor {
	return secret.NewRedactor(slices.Concat(s.Settings.Env, s.Settings.Secrets, s.Media.Secrets()))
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
