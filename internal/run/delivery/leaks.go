package delivery

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"rein/internal/text/plain"
)

// checkNothingElse keeps commits that the user has not published from going out beneath the run's.
func (t *trip) checkNothingElse(ctx context.Context, b *branch) error {
	if b.pushed != "" {
		return nil
	}
	start, err := t.startOf(ctx, b)
	if err != nil || start == "" {
		return err
	}
	if published, err := b.within(ctx, start, b.base); published || err != nil {
		return err
	}
	return fmt.Errorf("the run began at %s, which %s of %s does not have, so a pull request would hold more than the run's work; "+
		"push that commit first, or give `rein pr` another --base", short(start), t.Base, t.site.Name)
}

// startOf is the last commit of a branch that is not the run's doing. A run of the first release did not note it.
func (t *trip) startOf(ctx context.Context, b *branch) (string, error) {
	if t.Origin.Commit != "" {
		return b.git.Line(ctx, "merge-base", t.Origin.Commit, b.head)
	}
	source, err := t.history()
	if err != nil {
		return "", err
	}
	started, _ := source.Run.Span()
	return b.git.Line(ctx, "rev-list", "-1", "--first-parent", fmt.Sprint("--min-age=", started.Unix()-1), b.head)
}

// checkNoSecrets reads what each commit that is about to be pushed adds, since a later one may have removed it again.
func (t *trip) checkNoSecrets(ctx context.Context, b *branch) error {
	args := []string{
		"log", "--format=%x01%n%w(0,1,1)%B", "--patch", "--remerge-diff", "--text", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv",
		"--dst-prefix=b/", "--output-indicator-new=\x02", b.head, "^" + b.base,
	}
	if b.pushed != "" {
		args = append(args, "^"+b.pushed)
	}
	log, writer := io.Pipe()
	go func() { writer.CloseWithError(b.git.Stream(ctx, writer, args...)) }()
	places, err := t.placesWithSecrets(bufio.NewReader(log))
	if err != nil || len(places) == 0 {
		return err
	}
	return fmt.Errorf("nothing was pushed, since there seems to be a secret in %s. Take it out of the branch's history; "+
		"or if it is none, push the branch yourself", plain.Some(places, 10))
}

// placesWithSecrets judges the added lines of a file together, since a private key takes several.
func (t *trip) placesWithSecrets(log *bufio.Reader) (places []string, err error) {
	const message = "a commit's message"
	var place string
	var added strings.Builder
	enter := func(next string) {
		if text := added.String(); t.withoutSecrets(text) != text && !slices.Contains(places, place) {
			places = append(places, place)
		}
		added.Reset()
		place = next
	}
	for err == nil {
		var line string
		switch line, err = log.ReadString('\n'); {
		case line == "\x01\n":
			enter(message)
		case strings.HasPrefix(line, "+++ "):
			enter(strings.TrimPrefix(strings.Trim(line[len("+++ "):], "\"\t\n"), "b/"))
		case strings.HasPrefix(line, "\x02"), place == message && strings.HasPrefix(line, " "):
			added.WriteString(line[1:])
		}
	}
	enter("")
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return places, err
}
