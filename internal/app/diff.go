package app

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"rein/internal/repo"
	"rein/internal/secret"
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
func (a *App) differOf(l launch, trees *repo.Folder) differ {
	return differ{trees, sync.OnceValue(func() *secret.Redactor {
		s := setup{launch: l}
		// Settings with a mistake in them still hold all that could be read.
		s.settings, _ = a.settingsOf(l)
		s.media = s.mediaRegistry()
		return s.secrets()
	})}
}

func (s *setup) secrets() *secret.Redactor {
	return secret.NewRedactor(slices.Concat(s.settings.Env, s.settings.Secrets, s.media.Secrets()))
}

// longestDiff bounds a diff inside a report. Diff writes any.
const longestDiff = 1 << 20

func bounded(write func(io.Writer) error) string {
	text := &firstPart{}
	if err := write(text); text.Len() == longestDiff {
		return text.String() + "\n[the diff is cut here, at 1 MiB]\n"
	} else if err != nil {
		return text.String() + "[the diff cannot be shown: " + err.Error() + "]\n"
	}
	return text.String()
}

// firstPart refuses what is written past longestDiff, which ends the writer.
type firstPart struct{ text strings.Builder }

func (f *firstPart) Len() int { return f.text.Len() }

func (f *firstPart) String() string { return f.text.String() }

func (f *firstPart) Write(p []byte) (int, error) {
	n, _ := f.text.Write(p[:min(len(p), longestDiff-f.Len())])
	if n < len(p) {
		return n, errors.New("too long")
	}
	return n, nil
}
