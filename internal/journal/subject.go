package journal

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"path/filepath"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/journal/blob"
	"rein/internal/text/plain"
)

// Subject says what a run is about. It never changes.
type Subject struct {
	Project string `json:"project"` // the folder that it was started for
	Title   string `json:"title"`   // the first line of its task, if it has one

	words string // in which a search looks
}

// subjectOf does without a task that cannot be read, which `rein show` will explain.
func (s *Store) subjectOf(head Summary, task protocol.Ref) Subject {
	const searched, longestTitle = 1 << 10, 100
	var launch struct {
		Workdir   string
		StandsFor string `json:"stands_for"`
	}
	_ = json.Unmarshal(head.Options, &launch)
	launch.Workdir = cmp.Or(launch.StandsFor, launch.Workdir) // A trial's scratch folder is no project of the user's.
	text, _ := (&blob.Store{Dir: filepath.Join(s.Dir(head.ID), BlobsFolder)}).Head(task, searched)
	text = strings.TrimSpace(strings.ToValidUTF8(text, ""))
	title, _, _ := strings.Cut(text, "\n")
	return Subject{
		Project: launch.Workdir, Title: plain.Clip(strings.TrimSpace(title), longestTitle),
		words: plain.Fold(strings.Join([]string{head.ID, head.Flow, filepath.Base(launch.Workdir), text}, "\n")),
	}
}

// BlobsFolder holds a run's longer texts, inside the run's folder.
const BlobsFolder = "blobs"

// Projects lists the folders that have runs. It steps through the index from one to the next, and reads no run.
func (s *Store) Projects() ([]string, error) {
	const most = 1000
	return collect(s, func(rows *sql.Rows) (project string, err error) {
		err = rows.Scan(&project)
		return project, err
	}, `WITH RECURSIVE found(project) AS (
			SELECT min(project) FROM runs WHERE project > ''
			UNION ALL SELECT (SELECT min(project) FROM runs WHERE project > found.project) FROM found WHERE project IS NOT NULL)
		SELECT project FROM found WHERE project IS NOT NULL LIMIT ?`, most)
}
