package risk

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/git"
	"rein/internal/sys/proc"
)

const (
	maxCommits = 1000
	maxLogSize = 64 << 20
	sweeping   = 50  // a commit that changes more files is a move or a reformat, and says nothing of any one
	halfLife   = 250 // commits, after which a change counts half
	fixWeight  = 2
	// A file scores 1 at the project's highest weight, but never below this one,
	// so that a handful of commits makes nothing hot.
	leastPeak = 12
)

// FromHistory ranks the files under dir from 0 to 1 by how often they were changed,
// counting recent commits and fixes for more. With no commit yet, the ranking is nil.
func FromHistory(ctx context.Context, dir string) (Ranking, error) {
	log, err := gitLog(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("ranking the files of %s by their history: %w", dir, err)
	}
	if log == "" {
		return nil, nil
	}
	ranking, peak := Ranking{}, float64(leastPeak)
	for file, weight := range weigh(log) {
		if _, err := os.Lstat(filepath.Join(dir, file)); err == nil {
			ranking[file], peak = weight, max(peak, weight)
		}
	}
	for file, weight := range ranking {
		ranking[file] = math.Round(100*weight/peak) / 100
	}
	return ranking, nil
}

// weigh reads commits, newest first, each a "/" (which starts no path), a subject and its files.
func weigh(log string) map[string]float64 {
	fix := regexp.MustCompile(`(?i)\b((hot|bug)?fix(e[sd])?|bugs?|revert|regression)\b`)
	weights := map[string]float64{}
	for age, commit := range strings.Split("\x00"+log, "\x00/")[1:] {
		subject, names, _ := strings.Cut(commit, "\x00")
		files := strings.FieldsFunc(strings.TrimPrefix(names, "\n"), func(r rune) bool { return r == 0 })
		if len(files) > sweeping {
			continue
		}
		weight := math.Exp2(-float64(age) / halfLife)
		if fix.MatchString(subject) {
			weight *= fixWeight
		}
		for _, file := range slices.DeleteFunc(files, generated) {
			weights[file] += weight
		}
	}
	return weights
}

// generated reports whether a file changes often only because others do.
func generated(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	return name == "go.sum" || strings.HasSuffix(name, ".lock") || strings.Contains(name, "-lock.") || strings.HasPrefix(name, "changelog")
}

func gitLog(ctx context.Context, dir string) (string, error) {
	log := proc.NewTail(maxLogSize)
	err := git.Runner{Dir: dir}.Stream(ctx, log, "log", "--no-show-signature", "--max-count="+strconv.Itoa(maxCommits),
		"--no-merges", "--no-renames", "--relative", "--name-only", "-z", "--format=/%s", "--ignore-missing", "HEAD", "--")
	return log.String(), err
}
